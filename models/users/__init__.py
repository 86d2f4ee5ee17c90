"""What is known of a user, and the controls that limit its use."""
