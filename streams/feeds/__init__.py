"""From a user's activity to their published feed."""
