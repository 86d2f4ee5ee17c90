"""Moving batches to and from Kafka under Faust, and outlasting outages."""
