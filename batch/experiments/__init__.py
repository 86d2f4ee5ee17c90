"""Reports on experiments, from the audit trail and the archive."""
