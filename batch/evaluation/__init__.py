"""Measuring rankers on a log of real clicks."""
