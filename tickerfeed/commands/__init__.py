"""One module to a command. Each imports what is heavy inside its function, so --help is quick."""
