"""A read-only page for support, editors and operators: stories, users, stocks, experiments and models."""
