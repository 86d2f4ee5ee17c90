"""Rules decide which of the scored candidates make up a feed."""
