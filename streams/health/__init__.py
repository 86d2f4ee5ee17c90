"""Noticing what goes wrong with Kafka: outages, stalls, lag, and records that were lost."""
