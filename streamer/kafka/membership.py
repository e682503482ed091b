"""A worker's place in the consumer group.

This consumer holds the assignment and fetches nothing; another does the reading. So partitions change hands only
in `poll`, between batches, and a partition is not read until its state is back.
"""

import logging
from collections.abc import Callable

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

log = logging.getLogger(__name__)


class Membership:
    def __init__(self, consumer: Consumer, topic: str, on_revoke: Callable[[int], None]) -> None:
        self.joined = False
        self._consumer, self._topic, self._on_revoke = consumer, topic, on_revoke
        self.unclaimed: set[int] = set()
        self._lost = False
        consumer.subscribe([topic], on_assign=self._assigned, on_revoke=self._revoked, on_lost=self._evicted)

    def poll(self) -> None:
        event = self._consumer.poll(0)
        if event is not None and (error := event.error()):
            raise KafkaException(error)
        if self._lost:
            raise _eviction()

    def claim(self) -> list[TopicPartition]:
        """Newly assigned partitions' committed offsets; none yet, while their last owner's commit is undecided."""
        try:
            committed = self._consumer.committed([TopicPartition(self._topic, n) for n in self.unclaimed], timeout=1)
        except KafkaException as failure:
            if failure.args[0].code() in (KafkaError._TIMED_OUT, KafkaError.UNSTABLE_OFFSET_COMMIT):
                return []
            raise
        for at in committed:
            if at.error:
                raise KafkaException(at.error)
        self.unclaimed.clear()
        return committed

    def credentials(self) -> object:
        """The member's id and generation, by which the broker refuses a commit from a worker that was replaced."""
        metadata = self._consumer.consumer_group_metadata()
        if not self._consumer.memberid():  # The broker may take a commit without an id unchecked.
            raise _eviction()
        return metadata

    def _assigned(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        consumer.incremental_assign([])
        self.joined = True
        if numbers := sorted(at.partition for at in partitions):
            self.unclaimed.update(numbers)
            log.info("assigned", extra={"partitions": numbers})

    def _revoked(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        for at in partitions:
            self.unclaimed.discard(at.partition)
            self._on_revoke(at.partition)
        consumer.incremental_unassign([])
        log.info("revoked", extra={"partitions": sorted(at.partition for at in partitions)})

    def _evicted(self, consumer: Consumer, _: list[TopicPartition]) -> None:
        self._lost = True
        consumer.incremental_unassign([])


def _eviction() -> KafkaException:
    return KafkaException(KafkaError(KafkaError._ASSIGNMENT_LOST, "the group has gone on without this worker"))
