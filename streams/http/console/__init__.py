"""A read-only page for operators: stories, users, models and the pulse of one worker."""
