"""The commit: a batch's annotated events, rejects, re-keyed records, state and offsets count together or not at all."""

import logging
import time
from collections.abc import Callable

from confluent_kafka import KafkaException, Producer, TopicPartition

from streamer.kafka.cluster import REQUEST_SECONDS
from streamer.kafka.records import Outgoing, send

log = logging.getLogger(__name__)

_ATTEMPTS = 3
_PAUSE_SECONDS = 0.1


def commit(
    producer: Producer, records: list[Outgoing], offsets: list[TopicPartition], credentials: Callable[[], object]
) -> None:
    """Raises `KafkaException` if the batch may not have been committed. Memory is then ahead of Kafka.

    A rebalance that leaves this worker its partitions still changes its credentials, which fails a commit in
    flight. Sending the same batch again is far cheaper than restoring, and is refused if the partitions have moved.
    """
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            producer.begin_transaction()
            send(producer, records)
            producer.send_offsets_to_transaction(offsets, credentials(), REQUEST_SECONDS)
            producer.commit_transaction(REQUEST_SECONDS)
            return
        except KafkaException as failure:
            error = failure.args[0]
            if not error.txn_requires_abort():
                raise
            producer.abort_transaction(REQUEST_SECONDS)
            if attempt == _ATTEMPTS:
                raise
            log.info("aborted a transaction, to send it again", extra={"cause": error.name()})
            time.sleep(_PAUSE_SECONDS)
