"""`python -m tickerfeed`."""

from tickerfeed.cli import main

main()
