"""Reaching a Kafka cluster, and the topics that Tickerfeed keeps on it."""
