"""From the records that were read to the records that one transaction writes. Nothing here talks to a broker."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import filterfalse, groupby, islice, takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

from confluent_kafka import KafkaError, KafkaException, murmur2
from msgspec import Raw

from streamer.codecs.json import to_json
from streamer.core.annotation import Annotation, Redelivery
from streamer.core.annotator import EventAnnotator
from streamer.core.chunk import Chunk
from streamer.core.errors import InvalidEvent
from streamer.core.events import Fields
from streamer.core.expiry import believed
from streamer.kafka import stored
from streamer.kafka.account import Account
from streamer.kafka.outbox import Outbox, TooLarge
from streamer.kafka.partition import Partition
from streamer.kafka.records import Record, error_of, partition_of, topic_of
from streamer.kafka.sealing import unseal
from streamer.kafka.stored import CHECKPOINT_KEY, STORED_VERSION, StoredConversation
from streamer.kafka.topics import Topics
from streamer.kafka.values import RecordDecoder, framed_value
from streamer.processing.note_marks import could_hold_note
from streamer.processing.outcomes import Accepted, Dropped, Outcome
from streamer.processing.processor import Processor
from streamer.processing.reading import Encoder, Mapper
from streamer.processing.redaction.annotator import RedactingAnnotator

if TYPE_CHECKING:
    from streamer.codecs.registry.client import Registry

# The model is quickest on thousands of records, and Python on few enough for their objects to stay in the CPU's cache.
_OBJECTS_AT_ONCE = 256
_STATES_AT_ONCE = 512


class Dialect(NamedTuple):
    """How records are read and written. Without a `mapping` they come in our own form."""

    encoder: Encoder
    mapping: Mapper | None
    registry: "Registry | None" = None


@dataclass
class _UnderWay:
    """Messages that are with the model: a column for each of the few things that publishing them will need."""

    chunk: Chunk
    is_mapped: bool
    records: list[Record] = field(default_factory=list)
    keys: list[bytes] = field(default_factory=list)
    unreadable: list[tuple[str, ...]] = field(default_factory=list)
    bodies: list[Any] = field(default_factory=list)
    fields: list[Fields] = field(default_factory=list)  # Only where a record's own bytes cannot be shown.


class Batch:
    """Call `add` as records come, then `finish`. The outbox and the `touched` partitions' offsets are then due."""

    def __init__(
        self, topics: Topics, partitions: Mapping[int, Partition], annotator: EventAnnotator, dialect: Dialect
    ) -> None:
        self.account = Account()
        redacting = annotator if isinstance(annotator, RedactingAnnotator) else None
        self.outbox = Outbox(topics, self.account.counts.ignored, redacting)
        self.touched = {partition for partition in partitions.values() if partition.unsaved}
        self._topics, self._partitions, self._mapping = topics, partitions, dialect.mapping
        counts = self.account.counts
        decoder, redactor = RecordDecoder(counts.ignored, dialect.registry), redacting.redactor if redacting else None
        self._processor = Processor(annotator, decoder, dialect.encoder, counts, redactor=redactor)
        self._latest_times: defaultdict[int, dict[str, float | None]] = defaultdict(dict)
        self._unpublished: _UnderWay | None = None
        self._has_registry = dialect.registry is not None

    def add(self, taken: list[Record], ahead: bool = False) -> None:
        """With `ahead`, the last of these reach the outbox only in the next call, so the model can work meanwhile."""
        self.account.read += len(taken)
        for is_input, records in self._advance(taken):
            # What was re-keyed has been mapped already.
            under_way = _UnderWay(self._processor.annotator.new_chunk(), is_input and self._mapping is not None)
            for record in () if is_input else records:
                unseal(self._processor.redactor, record)
            for start in range(0, len(records), _OBJECTS_AT_ONCE):
                self._read(records[start : start + _OBJECTS_AT_ONCE], under_way)
            if under_way.records:
                self._processor.annotator.start(under_way.chunk, ahead)
                self._publish_unpublished()
                self._unpublished = under_way
            if not ahead:
                self._publish_unpublished()

    def finish(self, expirable: Mapping[Partition, float], send: Callable[[], object]) -> None:
        """Expire what had idled as of the given stream times, and save all that changed.

        Many states take a while, so `send` is called along the way, and the brokers work meanwhile.
        """
        self._publish_unpublished()
        snapshot_of, store = self._processor.annotator.snapshot, self.outbox.store
        for number, times in self._latest_times.items():
            expiry = self._partitions[number].expiry
            expiry.touch(times, time.time())
            for count, conversation_id in enumerate(times, 1):
                if (snapshot := snapshot_of(conversation_id)) is None:  # Its only message could not be redacted.
                    continue
                state = StoredConversation(STORED_VERSION, expiry.last_active[conversation_id], Raw(snapshot))
                store(number, conversation_id.encode(), stored.encode(state))
                if not count % _STATES_AT_ONCE:
                    send()
        for partition, as_of in expirable.items():
            self._processor.forget(expired := partition.expiry.sweep(as_of))
            for conversation_id in expired:
                self.outbox.store(partition.number, conversation_id.encode(), None)
                self.touched.add(partition)
        for partition in self.touched:
            self.outbox.store(partition.number, CHECKPOINT_KEY, stored.encode(partition.checkpoint()))
            partition.unsaved = False

    def _advance(self, taken: list[Record]) -> Iterator[tuple[bool, list[Record]]]:
        """Move the partitions' offsets past the records, and give them in runs from the input or the re-key topic."""
        for topic, run in groupby(taken, topic_of):
            records, is_input = list(run), topic == self._topics.input.name
            if ends := list(filter(error_of, records)):
                records = list(filterfalse(error_of, records))
            for number, last in dict(zip(map(partition_of, records), records, strict=True)).items():
                partition = self._partitions[number]
                (partition.input if is_input else partition.rekey).offset = last.offset() + 1  # type: ignore[union-attr]
                self.touched.add(partition)
            for end in ends:
                self._note_end(end)
            yield is_input, records

    def _read(self, records: list[Record], under_way: _UnderWay) -> None:
        outcomes = self._processor.read(records, self._mapping if under_way.is_mapped else None)
        self._note_leading_rejections(outcomes)
        outcomes = self._processor.redacted(self._at_home(records, outcomes))
        messages, counts = [outcome for outcome in outcomes if type(outcome) is Accepted], self.account.counts
        for outcome in outcomes if len(messages) < len(outcomes) else ():
            if type(outcome) is Dropped:
                counts.note_dropped(outcome)
                if outcome.is_rejected:
                    self._reject(records[outcome.origin], outcome.fields, outcome.cause, under_way.is_mapped)
        under_way.chunk.add(events := [message.event for message in messages])
        under_way.records += [records[message.origin] for message in messages]
        under_way.keys += [event.conversation_id.encode() for event in events]
        under_way.unreadable += [event.unreadable for event in events]
        under_way.bodies += [message.body for message in messages]
        if under_way.is_mapped or self._has_registry:
            under_way.fields += [message.fields for message in messages]

    def _note_leading_rejections(self, outcomes: list[Outcome]) -> None:
        if self.account.leading_rejections is None:
            leading = len(list(takewhile(lambda outcome: type(outcome) is Dropped and outcome.is_rejected, outcomes)))
            if leading < len(outcomes):
                self.account.leading_rejections = len(self.account.rejections) + leading

    def _at_home(self, records: list[Record], outcomes: list[Outcome]) -> list[Outcome]:
        """Re-key the messages whose conversation lives on another partition, and return all else."""
        staying, homes, present, latest = [], self._topics.homes, time.time(), self._latest_times
        for outcome in outcomes:
            if type(outcome) is Accepted:
                record, event = records[outcome.origin], outcome.event
                home = murmur2(key := event.conversation_id.encode(), homes)
                if home == record.partition():
                    if (seconds := event.timestamp) and seconds > present:
                        seconds = believed(seconds, present)
                    latest[home][event.conversation_id] = seconds or record.timestamp()[1] / 1000
                else:
                    try:
                        self.outbox.send_home(record, key, outcome.body, home)
                        self.account.rekeyed += 1
                        continue
                    except TooLarge as cause:
                        outcome = Dropped(outcome.origin, InvalidEvent(cause), outcome.fields)
            staying.append(outcome)
        return staying

    def _publish_unpublished(self) -> None:
        if not self._unpublished:
            return
        done, self._unpublished = self._unpublished, None
        coming = self._processor.annotator.results(done.chunk)
        for start in range(0, len(done.records), _OBJECTS_AT_ONCE):
            self._publish(done, start, list(islice(coming, _OBJECTS_AT_ONCE)))

    def _publish(self, done: _UnderWay, start: int, results: list[Annotation | Redelivery]) -> None:
        finish, publish, counts = self._processor.encoder.finish, self.outbox.publish, self.account.counts
        counts.note_results(results, done.unreadable[start : start + len(results)])
        published = []
        for at, result in enumerate(results, start):
            if type(result) is Redelivery:
                continue
            record = done.records[at]
            try:
                publish(record, record.timestamp()[1], done.keys[at], finish(done.bodies[at], result))
                published.append(result)
            except TooLarge as cause:
                counts.note_refused()
                self._reject(record, done.fields[at] if done.fields else {}, cause, done.is_mapped)
        self.account.note_published(published)

    def _note_end(self, record: Record) -> None:
        """Pass the markers that transactions leave at a partition's end, or their expiry would look like a gap."""
        if (error := record.error()) and error.code() != KafkaError._PARTITION_EOF:
            raise KafkaException(error)
        if partition := self._partitions.get(record.partition()):
            mark = partition.input if record.topic() == self._topics.input.name else partition.rekey
            if mark and record.offset() > mark.offset:
                mark.offset = record.offset()
                self.touched.add(partition)

    def _reject(self, record: Record, fields: Fields, cause: Exception, is_mapped: bool) -> None:
        """A vendor's marks for notes are its own, and a schema's are not in the bytes: only what was read is shown."""
        self.account.rejections.append((self.outbox.place(record), str(cause)))
        if self._processor.redactor:  # Nobody knows whose names are in a record that could not be read.
            self.outbox.reject(record, None, f"{cause} (its bytes are left out, as --redact is on)")
            return
        shown = record.value()
        if (is_opaque := is_mapped or bool(framed_value(record))) or could_hold_note(shown or b""):
            shown = None
            with suppress(InvalidEvent):
                shown = to_json(fields) if fields and is_opaque else None
        withheld = " (its bytes are left out, as they could hold a private note)" if shown is None else ""
        self.outbox.reject(record, shown, f"{cause}{withheld}")
