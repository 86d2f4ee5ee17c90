"""What every worker holds in full: the model, the window, the rules and what is trending."""
