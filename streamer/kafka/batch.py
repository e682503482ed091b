"""From the records that were read to the records that one transaction writes. Nothing here talks to a broker."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, cast

from confluent_kafka import KafkaError, KafkaException, murmur2
from msgspec import Raw

from streamer import formats
from streamer.annotation import Annotation
from streamer.annotator import Annotator
from streamer.errors import InvalidEvent, PrivateNote
from streamer.events import Event
from streamer.kafka import stored
from streamer.kafka.outbox import Outbox, TooLarge
from streamer.kafka.partition import Partition
from streamer.kafka.records import Record
from streamer.kafka.stored import CHECKPOINT_KEY, STORED_VERSION, StoredConversation
from streamer.kafka.topics import Topics
from streamer.kafka.wire import Wire, fields_of, to_json

# Beside an event that is at home: its record and partition, its value as given, its body, and its key.
_Source = tuple[Record, int, bytes, bytes, bytes]


class Dialect(NamedTuple):
    """How records are read and written. Without a `mapping` they come in our own form."""

    wire: Wire
    mapping: formats.Mapping | None


@dataclass
class Account:
    """What became of a batch's records."""

    read: int = 0
    rekeyed: int = 0
    expired: int = 0
    rejections: list[tuple[str, str]] = field(default_factory=list)  # The place and the cause.
    opening_rejections: int | None = None  # How many came before the first record that was not rejected.
    skipped: Counter[str] = field(default_factory=Counter)
    ignored: Counter[str] = field(default_factory=Counter)
    acts: Counter[str | None] = field(default_factory=Counter)
    act_confidences: list[float] = field(default_factory=list)
    parent_confidences: list[float] = field(default_factory=list)

    def note_published(self, annotations: list[Annotation]) -> None:
        self.acts.update([one.act for one in annotations])
        self.act_confidences += [one.act_confidence for one in annotations if one.act_confidence]
        self.parent_confidences += [
            one.parent_confidence for one in annotations if one.parent_confidence and one.parent_source == "model"
        ]


class Batch:
    """Call `add` as records come, then `finish`. The outbox and the `touched` partitions' offsets are then due."""

    def __init__(
        self, topics: Topics, partitions: Mapping[int, Partition], annotator: Annotator, dialect: Dialect
    ) -> None:
        self.account = Account()
        self.outbox = Outbox(topics, self.account.ignored)
        self.touched = {partition for partition in partitions.values() if partition.unsaved}
        self._topics, self._partitions, self._annotator, self._dialect = topics, partitions, annotator, dialect
        self._latest_times: defaultdict[int, dict[str, float]] = defaultdict(dict)

    def add(self, records: list[Record]) -> None:
        self.account.read += len(records)
        self._annotate(*self._route(records))

    def finish(self, expirable: Mapping[Partition, float]) -> None:
        """Expire what had idled as of the given stream times, and save all that changed."""
        for number, times in self._latest_times.items():
            expiry = self._partitions[number].expiry
            expiry.touch(times)
            for conversation_id in times:
                snapshot = Raw(cast(bytes, self._annotator.snapshot(conversation_id)))
                state = StoredConversation(STORED_VERSION, expiry.last_active[conversation_id], snapshot)
                self.outbox.store(number, conversation_id.encode(), stored.encode(state))
        for partition, as_of in expirable.items():
            for conversation_id in partition.expiry.sweep(as_of):
                self._annotator.forget(conversation_id)
                self.outbox.store(partition.number, conversation_id.encode(), None)
                self.touched.add(partition)
                self.account.expired += 1
        for partition in self.touched:
            self.outbox.store(partition.number, CHECKPOINT_KEY, stored.encode(partition.checkpoint()))
            partition.unsaved = False

    def _route(self, records: list[Record]) -> tuple[list[Event], list[_Source]]:
        """Skip, reject or re-key what must be, and return the events that are at home."""
        account, input_name, homes = self.account, self._topics.input.name, self._topics.homes
        read, mapping = self._dialect.wire.read, self._dialect.mapping
        events: list[Event] = []
        sources: list[_Source] = []
        for record in records:
            if error := record.error():
                self._note_end(record, error)
                continue
            number, is_input, given = record.partition(), record.topic() == input_name, record.value()
            partition = self._partitions[number]
            (partition.input if is_input else partition.rekey).offset = record.offset() + 1  # type: ignore[union-attr]
            self.touched.add(partition)
            rejected_before = len(account.rejections)
            if given is None:
                account.skipped["tombstone"] += 1
                values: Iterable[bytes] = ()
            else:
                values = self._convert(record, given, mapping) if mapping and is_input else (given,)
            for value in values:
                try:
                    event, body = read(value, record.key(), account.ignored)
                    key = event.conversation_id.encode()
                    if (home := murmur2(key, homes)) == number:
                        events.append(event)
                        sources.append((record, number, value, body, key))
                    else:
                        self.outbox.send_home(record, key, value, home)
                        account.rekeyed += 1
                except PrivateNote as note:
                    account.skipped[note.reason] += 1
                except (InvalidEvent, TooLarge) as cause:
                    self._reject(record, value, cause)
            if account.opening_rejections is None and len(account.rejections) == rejected_before:
                account.opening_rejections = rejected_before
        return events, sources

    def _annotate(self, events: list[Event], sources: list[_Source]) -> None:
        write, publish, times, now = self._dialect.wire.write, self.outbox.publish, self._latest_times, time.time()
        published = []
        annotations = self._annotator.annotate_events(events)
        for event, (record, number, given, body, key), annotation in zip(events, sources, annotations, strict=True):
            milliseconds = record.timestamp()[1]
            seconds = event.timestamp or milliseconds / 1000
            # A time in the future would hold its conversation for ever, and many would expire all the others.
            times[number][event.conversation_id] = seconds if seconds < now else now
            if annotation is None:
                self.account.skipped["redelivery"] += 1
                continue
            try:
                publish(record, milliseconds, key, write(body, annotation))
                published.append(annotation)
            except TooLarge as cause:
                self._reject(record, given, cause)
        self.account.note_published(published)

    def _convert(self, record: Record, given: bytes, mapping: formats.Mapping) -> list[bytes]:
        try:
            return [to_json(message) for message in mapping.messages(fields_of(given), self.account.skipped)]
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

    def _reject(self, record: Record, value: bytes, cause: Exception, unconverted: bool = False) -> None:
        self.account.rejections.append((self.outbox.place(record), str(cause)))
        mapping = self._dialect.mapping
        shown = formats.for_rejects(value, mapping) if unconverted or not mapping else value
        withheld = " (its bytes are left out, as they could hold a private note)" if shown is None else ""
        self.outbox.reject(record, shown, f"{cause}{withheld}")
