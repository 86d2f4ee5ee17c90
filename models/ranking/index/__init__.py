"""The articles as arrays that kernels can read, with their terms, neighbours and popularity."""
