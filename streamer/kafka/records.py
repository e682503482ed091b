"""Records as they are read, and as they wait to be written."""

from collections.abc import Callable
from typing import Any, Protocol, cast

from confluent_kafka import Consumer, KafkaError, Message, Producer

from streamer.kafka.cluster import RECORD_OVERHEAD
from streamer.kafka.headers import Headers

BY_KEY = -1  # In place of a partition.
NOW = 0  # In place of a record's time.

# `Producer.produce`'s arguments, which it takes much faster by position:
# topic, value, key, partition, two callbacks, time in milliseconds, and headers.
Outgoing = tuple[str, bytes | None, bytes | None, int, None, None, int, Headers | None]

_HEADER_OVERHEAD = 10

# No compression unless the user asks: some clients need another package to read it.
PRODUCER_DEFAULTS: dict[str, Any] = {
    "enable.idempotence": True,
    "partitioner": "murmur2_random",  # As Java's. librdkafka's own default is CRC32.
    "queue.buffering.max.messages": 1_000_000,
}


class Record(Protocol):
    """A consumed message, whose place is always known."""

    def topic(self) -> str: ...
    def partition(self) -> int: ...
    def offset(self) -> int: ...
    def key(self) -> bytes | None: ...
    def value(self) -> bytes | None: ...
    def headers(self) -> Headers | None: ...
    def set_value(self, value: bytes) -> None: ...
    def set_headers(self, headers: Headers) -> None: ...
    def timestamp(self) -> tuple[int, int]: ...
    def error(self) -> KafkaError | None: ...


# For `map` and `filter`, which then go through a batch without running any Python.
topic_of = cast(Callable[[Record], str], Message.topic)
partition_of = cast(Callable[[Record], int], Message.partition)
value_of = cast(Callable[[Record], bytes | None], Message.value)
error_of = cast(Callable[[Record], KafkaError | None], Message.error)


def take(consumer: Consumer, limit: int, wait_seconds: float) -> list[Record]:
    """Wait for one record, then take those that are already here: `consume` alone would wait for a full batch."""
    first = consumer.poll(wait_seconds)
    if first is None:
        return []
    return cast(list[Record], [first, *consumer.consume(limit - 1, 0)] if limit > 1 else [first])


def place_of(record: Record) -> str:
    return f"{record.topic()}/{record.partition()}/{record.offset()}"


def size_of(value: bytes, key: bytes | None, headers: Headers | None) -> int:
    """What a record counts for against `max.message.bytes`, at most, in a batch of its own."""
    size = RECORD_OVERHEAD + len(value) + (len(key) if key else 0)
    if headers:
        for name, content in headers:
            size += _HEADER_OVERHEAD + len(name.encode()) + len(content or b"")
    return size


def size_limits(*max_bytes: int) -> dict[str, int]:
    """Producer settings for topics with these limits, which the broker applies to whole batches."""
    return {
        "batch.size": max(min(*max_bytes, 1_000_000) - RECORD_OVERHEAD, 1),
        "message.max.bytes": min(max(*max_bytes, 1000), 1_000_000_000),
    }


def send(producer: Producer, records: list[Outgoing]) -> None:
    produce: Callable[..., None] = producer.produce
    for record in records:
        while True:
            try:
                produce(*record)
                break
            except BufferError:
                producer.poll(0.05)
