"""What producers send, and how it is read."""
