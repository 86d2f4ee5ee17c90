"""From producers' records to the internal topics."""
