"""The commit: a batch's annotated events, rejects, re-keyed records, state and offsets count together or not at all."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from confluent_kafka import KafkaError, KafkaException, Producer, TopicPartition

from streamer.kafka.cluster import REQUEST_SECONDS
from streamer.kafka.records import Outgoing, send

log = logging.getLogger(__name__)

_ATTEMPTS = 3
_PAUSE_SECONDS = 0.1
_MOST_UNDELIVERED = 8192
_NEARLY = 0.9  # The client gives a record up a little before the broker would.


class Transaction:
    """Writes `records`, a list that may still grow. After a `KafkaException`, memory may be ahead of Kafka."""

    def __init__(self, producer: Producer, records: list[Outgoing], timeout_seconds: float) -> None:
        self._producer, self._records, self._timeout_seconds = producer, records, timeout_seconds
        self._sent: int | None = None
        self._began = time.monotonic()

    @property
    def has_timed_out(self) -> bool:
        return time.monotonic() - self._began > _NEARLY * self._timeout_seconds

    def send(self) -> None:
        """Send what is new, so that the broker takes it in while more is annotated."""
        if self._sent is None:
            self._producer.begin_transaction()
            self._began = time.monotonic()
        send(self._producer, self._records[self._sent :])
        self._sent = len(self._records)

    def has_room_before(self, deadline: float) -> bool:
        """Wait for the brokers to take most of what was sent, so that a batch grows no faster than they go."""
        while (left := deadline - time.monotonic()) > 0:
            if len(self._producer) <= _MOST_UNDELIVERED:
                return True
            self._producer.poll(min(left, _PAUSE_SECONDS))
        return False

    def commit(self, offsets: list[TopicPartition], credentials: Callable[[], object]) -> None:
        """A rebalance changes the credentials of even a worker that keeps its partitions, and so fails its commit.

        Sending the batch again is far cheaper than restoring, and is refused if the partitions have moved.
        """
        patience = max(self._timeout_seconds, REQUEST_SECONDS)
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                self.send()
                self._send_offsets(offsets, credentials(), patience)
                self._producer.commit_transaction(patience)
                return
            except KafkaException as failure:
                error = failure.args[0]
                if not error.txn_requires_abort() or attempt == _ATTEMPTS or self.has_timed_out:
                    raise
            self._producer.abort_transaction(REQUEST_SECONDS)
            self._sent = None
            log.info("aborted a transaction, to send it again", extra={"cause": error.name()})
            time.sleep(_PAUSE_SECONDS)

    def rehearse(self, offsets: list[TopicPartition], credentials: object) -> None:
        """Fail as a commit would if this worker has been replaced, but commit nothing."""
        self.send()
        self._send_offsets(offsets, credentials, REQUEST_SECONDS)
        self._producer.abort_transaction(REQUEST_SECONDS)

    def _send_offsets(self, offsets: list[TopicPartition], credentials: object, patience: float) -> None:
        """In a thread that can be left behind, as this call ignores its timeout if the group's coordinator has gone.

        Should it ever go on, the next session's producer has fenced this one.
        See https://github.com/confluentinc/librdkafka/issues/5511.
        """
        sent: Future[None] = Future()

        def ask() -> None:
            try:
                self._producer.send_offsets_to_transaction(offsets, credentials, patience)
                sent.set_result(None)
            except Exception as failure:
                sent.set_exception(failure)

        threading.Thread(target=ask, daemon=True).start()
        try:
            sent.result(patience)
        except TimeoutError:
            cause = f"the group's coordinator did not take the offsets within {patience:g} s"
            raise KafkaException(KafkaError(KafkaError._TIMED_OUT, cause)) from None
