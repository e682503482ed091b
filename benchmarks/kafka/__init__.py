"""The Kafka worker beside other programs, on one real broker."""
