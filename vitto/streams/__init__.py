"""Kafka: topics, batches, tables, the ledger and the built-in broker."""
