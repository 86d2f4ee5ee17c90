"""What is particular to names in Latin letters."""
