"""A real Apache Kafka and Redis on loopback, for `up`, the demo and the tests."""
