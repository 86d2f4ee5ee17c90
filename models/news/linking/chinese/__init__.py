"""What is particular to names in Chinese."""
