"""From a breaking story to its alerts."""
