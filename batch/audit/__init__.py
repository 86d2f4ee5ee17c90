"""The audit trail: what each user was sent or served, and why."""
