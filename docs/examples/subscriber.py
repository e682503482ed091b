"""Print annotated chat as it comes: pip install kafka-python msgpack; python subscriber.py BROKERS TOPIC"""

import json
import sys

import msgpack
from kafka import KafkaConsumer

brokers, topic = sys.argv[1:]
consumer = KafkaConsumer(
    topic,
    bootstrap_servers=brokers.split(","),
    isolation_level="read_committed",  # Without this, a worker's crash shows as doubled messages.
    auto_offset_reset="earliest",
)
for record in consumer:
    event = json.loads(record.value) if record.value.lstrip().startswith(b"{") else msgpack.unpackb(record.value)
    note = event["annotation"]
    place = f"{event['conversation_id']!r} #{note['position']}"
    print(f"{place} {note['act']} (parent {note['parent']}): {event.get('text')!r}", flush=True)
