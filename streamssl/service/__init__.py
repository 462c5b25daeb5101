"""The daemon: Kafka in, results in Redis."""
