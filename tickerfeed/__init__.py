"""The command line and settings that wire the layers together."""
