"""Why an article is shown to a user: found as a code, then put into words."""
