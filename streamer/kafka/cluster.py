"""Questions and requests to the brokers about topics and groups."""

import time
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future
from typing import Any, NamedTuple

from confluent_kafka import (
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, ConfigResource, OffsetSpec, ResourceType
from confluent_kafka.cimpl import NewPartitions, NewTopic

from streamer.core.errors import StreamerError
from streamer.kafka.settings import ClientSettings

REQUEST_SECONDS = 10
_OVERDUE_SECONDS = 3 * REQUEST_SECONDS
BROKERS_DEFAULT = -1

# A batch's header and a record's, at their longest.
RECORD_OVERHEAD = 128


class Unreachable(StreamerError):
    """No broker answers."""


class Refused(StreamerError):
    """The brokers will not make a topic as it was asked for."""


class Topic(NamedTuple):
    name: str
    id: str
    partitions: int
    config: Mapping[str, str]

    @property
    def max_bytes(self) -> int:
        return int(self.config["max.message.bytes"])

    def too_small_for(self, size: int) -> str:
        return f"at {size:,} bytes it is too large for {self.name}: raise that topic's max.message.bytes"


class Cluster:
    """Making one waits for a broker to answer, or raises an error that says why none did."""

    def __init__(self, settings: ClientSettings) -> None:
        self._settings = settings
        self._onlookers: dict[str, Consumer] = {}
        self._errors: list[KafkaError] = []
        self._admin = settings.client(AdminClient, {"error_cb": self._errors.append})
        for _ in _attempts():
            if self._answers():
                return
            errors = [error for error in self._errors if error.code() != KafkaError._ALL_BROKERS_DOWN]
            cause = settings.redact(errors[-1].str()) if errors else "no answer"
            if errors and errors[-1].code() == KafkaError._AUTHENTICATION:
                raise StreamerError(f"{settings.brokers} refused the credentials ({cause}): check the sasl.* settings")
        raise Unreachable(f"cannot reach Kafka at {settings.brokers} ({cause}): check --brokers and security.protocol")

    def _answers(self) -> bool:
        try:
            self._admin.list_topics(timeout=1)
        except KafkaException:
            self._admin.poll(0)
            return False
        return True

    def topic_names(self) -> list[str]:
        return list(self._admin.list_topics(timeout=REQUEST_SECONDS).topics)

    def describe(self, name: str, partitions: int = 1) -> Topic:
        """Waits for a topic to show with at least so many partitions, since news of a change takes time to spread."""
        for _ in _attempts():
            try:
                topic = self._describe(name)
                if topic.partitions >= partitions:
                    return topic
            except KafkaException as error:
                if error.args[0].code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                    raise
        raise Unreachable(f"the brokers do not yet show topic {name} in full: check their health")

    def has_changed(self, topic: Topic) -> bool:
        """Whether it is known to have been deleted, made again or given more partitions."""
        try:
            now = self._describe(topic.name)
        except KafkaException as failure:
            return bool(failure.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART)
        return now.id != topic.id or now.partitions > topic.partitions

    def _describe(self, name: str) -> Topic:
        found = _answer(self._admin.describe_topics(TopicCollection([name]), request_timeout=REQUEST_SECONDS)[name])
        resource = ConfigResource(ResourceType.TOPIC, name)
        entries = _answer(self._admin.describe_configs([resource], request_timeout=REQUEST_SECONDS)[resource])
        config = {key: entry.value for key, entry in entries.items()}
        return Topic(name, str(found.topic_id), len(found.partitions), config)

    def create(self, name: str, partitions: int, config: Mapping[str, object], only_ask: bool = False) -> None:
        """Raises `Refused`. With `only_ask`, the brokers judge the request and make nothing."""
        settings = {key: str(value) for key, value in config.items()}
        topic = NewTopic(name, partitions, replication_factor=BROKERS_DEFAULT, config=settings)
        try:
            _answer(self._admin.create_topics([topic], request_timeout=REQUEST_SECONDS, validate_only=only_ask)[name])
        except KafkaException as failure:
            error = failure.args[0]
            if error.code() < 0:  # The client's own errors, such as a timeout, are no refusal.
                raise
            if error.code() != KafkaError.TOPIC_ALREADY_EXISTS:
                wanted = ", ".join(f"{key}={value}" for key, value in {"partitions": partitions, **settings}.items())
                raise Refused(f"cannot create topic {name} ({error.str()}): create it with {wanted}") from None

    def grow(self, name: str, partitions: int) -> None:
        try:
            request = [NewPartitions(name, partitions)]
            _answer(self._admin.create_partitions(request, request_timeout=REQUEST_SECONDS)[name])
        except KafkaException as failure:
            error = failure.args[0]
            if error.code() < 0:
                raise
            if error.code() != KafkaError.INVALID_PARTITIONS:  # Which means that another worker got there first.
                raise StreamerError(
                    f"cannot grow topic {name} ({error.str()}): give it {partitions} partitions"
                ) from None

    def first_offsets(self, topic: str, partitions: Iterable[int]) -> dict[int, int]:
        return self._offsets(topic, partitions, OffsetSpec.earliest())  # type: ignore[no-untyped-call]

    def high_watermarks(self, topic: str, partitions: Iterable[int]) -> dict[int, int]:
        """The true ends. The last stable offset would hide what was committed behind an open transaction."""
        return self._offsets(topic, partitions, OffsetSpec.latest())  # type: ignore[no-untyped-call]

    def _offsets(self, topic: str, partitions: Iterable[int], which: OffsetSpec) -> dict[int, int]:
        self._find_leaders(topic)
        request = {TopicPartition(topic, partition): which for partition in partitions}
        isolation = IsolationLevel.READ_UNCOMMITTED
        answers = self._admin.list_offsets(request, isolation_level=isolation, request_timeout=REQUEST_SECONDS)
        offsets = {asked.partition: _answer(future).offset for asked, future in answers.items()}
        for number, offset in offsets.items():
            if offset < 0:  # When the leader does not answer, the client gives this and no error.
                cause = f"the leader of {topic}/{number} did not tell its offsets"
                raise KafkaException(KafkaError(KafkaError.LEADER_NOT_AVAILABLE, cause))
        return offsets

    def committed(self, group: str, topic: str, partitions: int) -> dict[int, int]:
        """The group's offsets so far, without waiting for open transactions.

        Asked through a consumer: the admin client's call can hang or crash while the coordinator is moving.
        """
        if group not in self._onlookers:
            config = {"group.id": group, "enable.auto.commit": False, "isolation.level": "read_uncommitted"}
            self._onlookers[group] = self._settings.client(Consumer, config)
        request = [TopicPartition(topic, number) for number in range(partitions)]
        for _ in _attempts():
            try:
                answer = self._onlookers[group].committed(request, timeout=REQUEST_SECONDS)
                return {at.partition: at.offset for at in answer if at.offset >= 0}
            except KafkaException as failure:  # A new cluster has no coordinator until it has made its offsets topic.
                if (error := failure.args[0]).code() != KafkaError.NOT_COORDINATOR:
                    raise
        raise KafkaException(error)

    def delete_before(self, topic: str, offsets: Mapping[int, int]) -> None:
        self._find_leaders(topic)
        request = [TopicPartition(topic, partition, offset) for partition, offset in offsets.items()]
        for future in self._admin.delete_records(request, request_timeout=REQUEST_SECONDS).values():
            _answer(future)

    def _find_leaders(self, topic: str) -> None:
        """Left to itself, the admin client goes on asking a partition's former leader."""
        self._admin.list_topics(topic, timeout=REQUEST_SECONDS)


def _attempts() -> Iterator[None]:
    """Once, and again after each short pause for as long as a request may take."""
    deadline = time.monotonic() + REQUEST_SECONDS
    yield
    while time.monotonic() <= deadline:
        time.sleep(0.05)
        yield


def _answer(future: Future[Any]) -> Any:
    """Should the client ever lose a request, its own timeout goes with it, and a worker would wait for ever."""
    try:
        return future.result(_OVERDUE_SECONDS)
    except TimeoutError:
        raise Unreachable(f"a request went unanswered for {_OVERDUE_SECONDS} s: check the brokers' health") from None
