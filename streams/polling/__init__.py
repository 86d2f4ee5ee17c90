"""`tickerfeed ingest`: from RSS, Atom and JSON endpoints to the `news` topic."""
