"""Who should hear of a breaking story."""
