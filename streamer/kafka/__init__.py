"""The Kafka worker. `worker.py` has the loop, and `transaction.py` the commit; docs/kafka.md gives the protocol."""
