"""Avro, Protobuf and JSON Schema records in the wire format of Confluent's Schema Registry."""
