"""The securities master and the core graph made from it."""
