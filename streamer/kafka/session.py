"""One spell of work, from joining the group until leaving it or failing. All that is in memory goes with it."""

import logging
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition

from streamer.core.annotator import EventAnnotator
from streamer.kafka.batch import Batch, Dialect
from streamer.kafka.cluster import REQUEST_SECONDS, Cluster
from streamer.kafka.first_records import FirstRecordsCheck
from streamer.kafka.membership import Membership
from streamer.kafka.metrics import Metrics
from streamer.kafka.pacing import Pacing
from streamer.kafka.partition import Partition, Resumption
from streamer.kafka.records import PRODUCER_DEFAULTS, size_limits, take
from streamer.kafka.restore import Restorer
from streamer.kafka.settings import ClientSettings
from streamer.kafka.sweeper import Sweeper
from streamer.kafka.topics import Names, Topics
from streamer.kafka.transaction import Transaction

if TYPE_CHECKING:
    from streamer.processing.redaction.redactor import Redactor

log = logging.getLogger(__name__)

_SLICE = 4096  # Records go to the model so many at a time, and it works on them while the next are read.
_LONGEST_BATCH_SECONDS = 1
_IDLE_SECONDS = 0.1
_REPORT_SECONDS = 1
_UPKEEP_SECONDS = 5
_LOGGED_REJECTIONS = 10
_GATHERING = {"fetch.min.bytes": 2**16, "fetch.wait.max.ms": 30}

CONSUMER_SETTINGS = {
    "isolation.level": "read_committed",
    "enable.auto.commit": False,
    "enable.partition.eof": True,
    "auto.offset.reset": "error",
    "partition.assignment.strategy": "cooperative-sticky",
    "session.timeout.ms": 10_000,
    "heartbeat.interval.ms": 1000,
    "fetch.wait.max.ms": 100,
    "fetch.queue.backoff.ms": 10,
    "fetch.error.backoff.ms": 100,
}


@dataclass(frozen=True)
class Plan:
    """What the operator asked for."""

    settings: ClientSettings
    names: Names
    dialect: Dialect
    redactor: "Redactor | None"
    idle_seconds: float
    batch_size: int
    commit_seconds: float
    accept_gap: bool
    accept_rejects: bool

    @property
    def gathering(self) -> dict[str, int]:
        """Settings with which the broker gathers a quiet stream's records, since a fetch for each is costly.

        Either setting changes what the other does, so a user who gives one gets neither.
        """
        is_hurried = 1000 * self.commit_seconds < _GATHERING["fetch.wait.max.ms"]
        return {} if is_hurried or any(map(self.settings.gives, _GATHERING)) else _GATHERING


class Session:
    def __init__(
        self,
        plan: Plan,
        cluster: Cluster,
        topics: Topics,
        annotator: EventAnnotator,
        metrics: Metrics,
        pacing: Pacing,
        worker_id: str,
    ) -> None:
        self.has_worked = False
        self._plan, self._cluster, self._topics = plan, cluster, topics
        self._annotator, self._metrics, self._pacing = annotator, metrics, pacing
        self._partitions: dict[int, Partition] = {}
        self._resumption = Resumption(cluster, topics, plan.accept_gap, self._check_ownership)
        self._sweeper = Sweeper(cluster, topics, plan.names.group, self._partitions)
        self._next_batch = self._next_report = self._next_upkeep = 0.0
        self._purged: dict[int, int] = {}
        self._errors: list[KafkaError] = []
        self._has_committed: set[int] = set()
        self._first_records = FirstRecordsCheck(plan.accept_rejects, self._others_have_read)

        limits = size_limits(
            *(topic.max_bytes for topic in (topics.output, topics.rejects, topics.rekey, topics.state))
        )
        identity = {"transactional.id": f"{plan.names.group}.{worker_id}", "error_cb": self._errors.append}
        timing = {"transaction.timeout.ms": int(1000 * pacing.timeout_seconds), "throttle_cb": pacing.note_throttle}
        self._producer = plan.settings.client(Producer, PRODUCER_DEFAULTS | limits | identity | timing)
        self._producer.init_transactions(3 * REQUEST_SECONDS)  # Also aborts what this worker's last session left open.
        with ExitStack() as stack:
            self._reader = self._consumer(stack, plan.gathering)
            restoring = self._consumer(stack, {"auto.offset.reset": "earliest"})
            # Or each would look for its partitions' leaders only on a one-second timer.
            for consumer, topic in (
                (restoring, topics.state),
                (self._reader, topics.input),
                (self._reader, topics.rekey),
            ):
                consumer.list_topics(topic.name, REQUEST_SECONDS)
            self._restorer = Restorer(restoring, cluster, topics.state.name, annotator, plan.idle_seconds)
            self._membership = Membership(self._consumer(stack), topics.input.name, self._drop)
            self._closing = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._metrics.ready = False
        self._metrics.report_assignment({}, 0)
        self._partitions.clear()
        with suppress(KafkaException):  # Most often there is nothing to abort.
            self._producer.abort_transaction(1)
        with suppress(KafkaException):
            self._closing.close()

    def step(self) -> None:
        """Follow the group, restore a little, and commit one batch. After a `KafkaException`, memory is suspect."""
        self._membership.poll()
        restoring = self._restore()
        self._metrics.ready = self._membership.joined and not restoring
        if restoring and self._first_records.in_doubt:  # The first records are those of all partitions together.
            return
        if (early := self._next_batch - time.monotonic()) > 0:  # Records gather in the reader meanwhile.
            if restoring:
                return
            time.sleep(early)
        batch = Batch(self._topics, self._partitions, self._annotator, self._plan.dialect)
        transaction = Transaction(self._producer, batch.outbox.records, self._pacing.timeout_seconds)
        started = self._fill(batch, transaction, 0 if restoring else _IDLE_SECONDS)
        batch.finish(self._sweeper.expirable(), transaction.send)
        if batch.touched:
            self._commit(batch, transaction, started)
        self._keep_house()

    def _commit(self, batch: Batch, transaction: Transaction, started: float) -> None:
        account, pacing = batch.account, self._pacing
        offsets = [offset for partition in batch.touched for offset in partition.offsets(self._topics)]
        try:
            transaction.commit(offsets, self._membership.credentials)
        except KafkaException:
            if transaction.has_timed_out:
                pacing.note_timeout(account.read)
            raise
        seconds = time.monotonic() - started
        if account.read < pacing.records:  # A full batch means a backlog, which is not kept waiting.
            self._next_batch = started + self._plan.commit_seconds
        pacing.note_commit(account.read, seconds)
        self._metrics.count(account, seconds)
        self.has_worked = True
        self._has_committed.update(partition.number for partition in batch.touched)
        for place, cause in account.rejections[:_LOGGED_REJECTIONS]:
            log.warning("rejected a record", extra={"place": place, "cause": cause})

    def _fill(self, batch: Batch, transaction: Transaction, wait_seconds: float) -> float:
        """Add records until none are waiting or the batch is full, and return when the first came."""
        records = take(self._reader, min(_SLICE, self._pacing.records), wait_seconds)
        started = time.monotonic()
        batch.add(records, ahead=len(records) == _SLICE)
        if self._first_records.in_doubt:
            while self._first_records.holds_back(batch.account):
                batch.add(take(self._reader, _SLICE, _IDLE_SECONDS))
            return started
        while len(records) == _SLICE and (room := self._pacing.records - batch.account.read) > 0:
            transaction.send()
            if not transaction.has_room_before(started + _LONGEST_BATCH_SECONDS):
                break
            records = take(self._reader, min(_SLICE, room), 0)
            batch.add(records, ahead=True)
        return started

    def _others_have_read(self) -> bool:
        committed = self._cluster.committed(
            self._plan.names.group, self._topics.input.name, self._topics.input.partitions
        )
        return bool(committed.keys() - self._has_committed)

    def _check_ownership(self, number: int) -> None:
        offsets = [TopicPartition(self._topics.input.name, number, 0)]
        Transaction(self._producer, [], self._pacing.timeout_seconds).rehearse(offsets, self._membership.credentials())

    def _consumer(self, stack: ExitStack, overrides: dict[str, Any] | None = None) -> Consumer:
        identity = {"group.id": self._plan.names.group, "error_cb": self._errors.append}
        return stack.enter_context(
            closing(self._plan.settings.client(Consumer, CONSUMER_SETTINGS | identity | (overrides or {})))
        )

    def _restore(self) -> bool:
        """Returns whether there is more to do."""
        unclaimed, restorer = self._membership.unclaimed, self._restorer
        if unclaimed and max(unclaimed) >= self._topics.input.partitions:
            raise _input_changed()
        if unclaimed and (committed := self._membership.claim()):
            restorer.begin(committed)
        for number in restorer.advance(_IDLE_SECONDS / 10) if restorer.under_way else ():
            restored = restorer.release(number)
            partition = self._resumption.resume(restored.committed, restored.checkpoint, restored.expiry)
            self._partitions[number] = partition
            self._reader.incremental_assign(partition.offsets(self._topics))
        return bool(unclaimed or restorer.under_way)

    def _drop(self, number: int) -> None:
        if partition := self._partitions.pop(number, None):
            self._reader.incremental_unassign(partition.offsets(self._topics))
            expiry = partition.expiry
        elif number in self._restorer.under_way:
            expiry = self._restorer.release(number).expiry
        else:
            return
        for conversation_id in expiry.last_active:
            self._annotator.forget(conversation_id)

    def _keep_house(self) -> None:
        if (now := time.monotonic()) < self._next_report:
            return
        self._next_report = now + _REPORT_SECONDS
        lag = {at: self._lag(at) for partition in self._partitions.values() for at in partition.offsets(self._topics)}
        self._metrics.report_assignment(lag, self._annotator.live_conversations)
        self._producer.poll(0)
        self._metrics.batch_limit, self._metrics.throttled_seconds = (
            self._pacing.records,
            self._pacing.throttled_seconds,
        )
        errors, self._errors[:] = self._errors[:], []
        for cause in {self._plan.settings.redact(error.str()) for error in errors}:
            log.warning("trouble with Kafka", extra={"cause": cause})
        if any(error.code() == KafkaError._ALL_BROKERS_DOWN for error in errors):
            self._cluster.topic_names()  # Ends the session if that is still so.
        self.has_worked |= self._metrics.ready and all(behind == 0 for behind in lag.values())
        if now >= self._next_upkeep:
            self._next_upkeep = now + _UPKEEP_SECONDS
            if self._cluster.has_changed(self._topics.input):
                raise _input_changed()
            self._purge_rekeyed()

    def _lag(self, at: TopicPartition) -> int | None:
        end = self._reader.get_watermark_offsets(at, cached=True)[1]
        return max(end - at.offset, 0) if end >= 0 else None

    def _purge_rekeyed(self) -> None:
        read = {number: home.rekey.offset for number, home in self._partitions.items() if home.rekey}
        if due := {number: offset for number, offset in read.items() if offset > self._purged.get(number, 0)}:
            try:
                self._cluster.delete_before(self._topics.rekey.name, due)
                self._purged |= due
            except KafkaException as failure:
                log.warning("cannot purge the re-key topic", extra={"cause": failure.args[0].str()})


def _input_changed() -> KafkaException:
    return KafkaException(KafkaError(KafkaError._UNKNOWN_PARTITION, "the input topic has changed"))
