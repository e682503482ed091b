"""From the records that were read to the records that one transaction writes. Nothing here talks to a broker."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple, cast

from confluent_kafka import KafkaError, KafkaException, murmur2
from msgspec import Raw

from streamer import formats
from streamer.annotation import Annotation
from streamer.annotator import Annotator
from streamer.errors import InvalidEvent
from streamer.events import Event
from streamer.kafka import stored
from streamer.kafka.cluster import Topic
from streamer.kafka.headers import CAUSE, PART, PLACE, Headers
from streamer.kafka.partition import Partition
from streamer.kafka.records import BY_KEY, NOW, Outgoing, Record, place_of, size_of
from streamer.kafka.stored import CHECKPOINT_KEY, STORED_VERSION, StoredConversation
from streamer.kafka.topics import Topics
from streamer.kafka.wire import Wire, fields_of, to_json

_CLOCK_MARGIN_MS = 60_000


class Dialect(NamedTuple):
    """How records are read and written. Without a `mapping` they come in our own form."""

    wire: Wire
    mapping: formats.Mapping | None


class Batch:
    """Call `add` as records come, then `finish`. `records` and the `touched` partitions' offsets are then due."""

    def __init__(
        self, topics: Topics, partitions: Mapping[int, Partition], annotator: Annotator, dialect: Dialect
    ) -> None:
        self.records: list[Outgoing] = []
        self.touched = {partition for partition in partitions.values() if partition.unsaved}
        self.published: list[Annotation] = []
        self.rejections: list[tuple[str, str]] = []
        self.skipped: Counter[str] = Counter()
        self.ignored: Counter[str] = Counter()
        self.rekeyed = self.expired = 0
        self.opening_rejections: int | None = None  # How many came before the first record that was not rejected.
        self._topics, self._partitions, self._annotator, self._dialect = topics, partitions, annotator, dialect
        self._events: list[Event] = []
        self._sources: list[tuple[Record, bytes, bytes, bytes]] = []  # Each event's record, value, body and key.
        self._rekey_times = _accepted_times(topics.rekey)

    def add(self, records: Iterable[Record]) -> None:
        partitions, input_name, homes = self._partitions, self._topics.input.name, self._topics.homes
        read, mapping, ignored = self._dialect.wire.read, self._dialect.mapping, self.ignored
        for record in records:
            if error := record.error():
                self._note_end(record, error)
                continue
            partition, is_input = partitions[record.partition()], record.topic() == input_name
            mark = partition.input if is_input else partition.rekey
            mark.offset = record.offset() + 1  # type: ignore[union-attr]
            self.touched.add(partition)
            rejected_before = len(self.rejections)
            given = record.value()
            if given is None:
                self.skipped["tombstone"] += 1
                values: Iterable[bytes] = ()
            else:
                values = self._convert(record, given, mapping) if mapping and is_input else (given,)
            for value in values:
                try:
                    event, body = read(value, record.key(), ignored)
                except InvalidEvent as cause:
                    self._reject(record, value, cause)
                    continue
                key = event.conversation_id.encode()
                if (home := murmur2(key, homes)) == partition.number:
                    self._events.append(event)
                    self._sources.append((record, value, body, key))
                else:
                    self._send_home(record, value, key, home)
            if self.opening_rejections is None and len(self.rejections) == rejected_before:
                self.opening_rejections = rejected_before

    def finish(self, expirable: Mapping[Partition, float]) -> None:
        """Annotate, expire what idled as of the given stream times, and save all that changed."""
        times = self._annotate()
        state = self._topics.state.name
        for number, active in times.items():
            expiry = self._partitions[number].expiry
            expiry.touch(active)
            for conversation_id in active:
                snapshot = Raw(cast(bytes, self._annotator.snapshot(conversation_id)))
                value = stored.encode(StoredConversation(STORED_VERSION, expiry.last_active[conversation_id], snapshot))
                self.records.append((state, value, conversation_id.encode(), number, None, None, NOW, None))
        for partition, as_of in expirable.items():
            for conversation_id in partition.expiry.sweep(as_of):
                self._annotator.forget(conversation_id)
                self.records.append((state, None, conversation_id.encode(), partition.number, None, None, NOW, None))
                self.touched.add(partition)
                self.expired += 1
        for partition in self.touched:
            checkpoint, partition.unsaved = stored.encode(partition.checkpoint()), False
            self.records.append((state, checkpoint, CHECKPOINT_KEY, partition.number, None, None, NOW, None))

    def _annotate(self) -> dict[int, dict[str, float]]:
        """Returns each conversation's latest time, by partition."""
        output, limit, write = self._topics.output.name, self._topics.output.max_bytes, self._dialect.wire.write
        accepted_times, wall_time = _accepted_times(self._topics.output), time.time()
        times: defaultdict[int, dict[str, float]] = defaultdict(dict)
        annotations = self._annotator.annotate_events(self._events)
        for event, (record, given, body, key), annotation in zip(self._events, self._sources, annotations, strict=True):
            milliseconds = record.timestamp()[1]
            seconds = event.timestamp or milliseconds / 1000
            # A time in the future would hold its conversation for ever, and many would expire all the others.
            times[record.partition()][event.conversation_id] = seconds if seconds < wall_time else wall_time
            if annotation is None:
                self.skipped["redelivery"] += 1
                continue
            value, headers = write(body, annotation), self._headers(record)
            if (size := size_of(value, key, headers)) > limit:
                self._reject(record, given, self._topics.output.too_small_for(size))
                continue
            if milliseconds not in accepted_times:
                milliseconds = self._replace_time()
            self.records.append((output, value, key, BY_KEY, None, None, milliseconds, headers))
            self.published.append(annotation)
        return times

    def _convert(self, record: Record, given: bytes, mapping: formats.Mapping) -> list[bytes]:
        try:
            return [to_json(message) for message in mapping.messages(fields_of(given), self.skipped)]
        except InvalidEvent as cause:
            self._reject(record, given, cause, unconverted=True)
            return []

    def _note_end(self, record: Record, error: KafkaError) -> None:
        """Pass the markers that transactions leave at a partition's end, or their expiry would look like a gap."""
        if error.code() != KafkaError._PARTITION_EOF:
            raise KafkaException(error)
        if partition := self._partitions.get(record.partition()):
            mark = partition.input if record.topic() == self._topics.input.name else partition.rekey
            if mark and record.offset() > mark.offset:
                mark.offset = record.offset()
                self.touched.add(partition)

    def _send_home(self, record: Record, value: bytes, key: bytes, home: int) -> None:
        topic, milliseconds = self._topics.rekey, record.timestamp()[1]
        headers = [*(self._headers(record) or ()), (PLACE, self._place(record).encode())]
        if (size := size_of(value, key, headers)) > topic.max_bytes:
            self._reject(record, value, topic.too_small_for(size))
            return
        if milliseconds not in self._rekey_times:
            milliseconds = self._replace_time()
        self.records.append((topic.name, value, key, home, None, None, milliseconds, headers))
        self.rekeyed += 1

    def _reject(self, record: Record, value: bytes, cause: object, unconverted: bool = False) -> None:
        topic, place, key = self._topics.rejects, self._place(record), record.key()
        self.rejections.append((place, str(cause)))
        mapping = self._dialect.mapping
        shown = formats.for_rejects(value, mapping) if unconverted or not mapping else value
        if shown is None:
            cause = f"{cause} (its bytes are left out, as they could hold a private note)"
        ours: Headers = [(PLACE, place.encode()), (CAUSE, str(cause).encode())]
        headers = [*(self._headers(record) or ()), *ours]
        if size_of(shown or b"", key, headers) <= topic.max_bytes:
            self.records.append((topic.name, shown, key, BY_KEY, None, None, NOW, headers))
            return
        # It came compressed, or the topic's limit is low. One key keeps the parts together.
        key, shown = place.encode(), shown or b""
        room = max(topic.max_bytes - size_of(b"", key, [*ours, (PART, b"99999/99999")]), 1)
        starts = range(0, len(shown) or 1, room)
        for number, start in enumerate(starts, 1):
            headers = [*ours, (PART, b"%d/%d" % (number, len(starts)))]
            self.records.append((topic.name, shown[start : start + room], key, BY_KEY, None, None, NOW, headers))

    def _headers(self, record: Record) -> Headers | None:
        """Those that the record first came with."""
        try:
            headers = record.headers()
        except (UnicodeDecodeError, SystemError):  # A name that is not UTF-8.
            self.ignored["headers"] += 1
            return None
        return headers[:-1] if headers and record.topic() == self._topics.rekey.name else headers

    def _place(self, record: Record) -> str:
        if record.topic() == self._topics.rekey.name and (place := dict(record.headers() or ()).get(PLACE)):
            return place.decode()
        return place_of(record)

    def _replace_time(self) -> int:
        self.ignored["record time"] += 1
        return NOW


def _accepted_times(topic: Topic) -> range:
    """The record times that a topic takes, in milliseconds. One outside them would fail the whole transaction."""
    now, any_time = int(time.time() * 1000), topic.config.get("message.timestamp.difference.max.ms", 2**63 - 1)
    before, after = (
        int(topic.config.get(f"message.timestamp.{side}.max.ms", any_time)) for side in ("before", "after")
    )
    return range(max(now - before + _CLOCK_MARGIN_MS, 0), min(now + after - _CLOCK_MARGIN_MS, 2**63 - 1))
