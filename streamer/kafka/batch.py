"""From the records that were read to the records that one transaction writes. Nothing here talks to a broker."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import filterfalse, groupby, takewhile
from typing import TYPE_CHECKING, NamedTuple

from confluent_kafka import KafkaError, KafkaException, murmur2
from msgspec import Raw

from streamer.codecs.json import to_json
from streamer.core.annotation import Annotation
from streamer.core.annotator import EventAnnotator
from streamer.core.errors import InvalidEvent
from streamer.core.events import Fields
from streamer.core.expiry import believed
from streamer.kafka import stored
from streamer.kafka.outbox import Outbox, TooLarge
from streamer.kafka.partition import Partition
from streamer.kafka.records import Record, error_of, partition_of, topic_of
from streamer.kafka.sealing import unseal
from streamer.kafka.stored import CHECKPOINT_KEY, STORED_VERSION, StoredConversation
from streamer.kafka.topics import Topics
from streamer.kafka.values import RecordDecoder, framed_value
from streamer.processing.counts import Counts
from streamer.processing.note_marks import could_hold_note
from streamer.processing.outcomes import Accepted, Dropped, Outcome
from streamer.processing.processor import Begun, Processor
from streamer.processing.reading import Encoder, Mapper
from streamer.processing.redaction.annotator import RedactingAnnotator

if TYPE_CHECKING:
    from streamer.codecs.registry.client import Registry

_STATES_AT_ONCE = 512


class Dialect(NamedTuple):
    """How records are read and written. Without a `mapping` they come in our own form."""

    encoder: Encoder
    mapping: Mapper | None
    registry: "Registry | None" = None


@dataclass
class Account:
    """What became of a batch's records."""

    read: int = 0
    rekeyed: int = 0
    counts: Counts = field(default_factory=Counts)
    rejections: list[tuple[str, str]] = field(default_factory=list)  # The place and the cause.
    leading_rejections: int | None = None  # How many came before the first record that was not rejected.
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
        self._unpublished: tuple[list[Record], Begun, bool] | None = None

    def add(self, taken: list[Record], ahead: bool = False) -> None:
        """With `ahead`, the last of these reach the outbox only in the next call, so the model can work meanwhile."""
        self.account.read += len(taken)
        for is_input, records in self._advance(taken):
            for record in () if is_input else records:
                unseal(self._processor.redactor, record)
            mapping = self._mapping if is_input else None  # What was re-keyed has been mapped already.
            outcomes = self._processor.read(records, mapping)
            self._note_leading_rejections(outcomes)
            begun = self._processor.begin(self._at_home(records, outcomes), ahead)
            self._publish_unpublished()
            self._unpublished = records, begun, mapping is not None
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
        (records, begun, is_mapped), self._unpublished = self._unpublished, None
        finish, publish, counts = self._processor.encoder.finish, self.outbox.publish, self.account.counts
        published = []
        for outcome in self._processor.finish(begun):
            record = records[outcome.origin]
            if isinstance(outcome, Accepted):
                key, annotation = outcome.event.conversation_id.encode(), outcome.annotation
                try:
                    publish(record, record.timestamp()[1], key, finish(outcome.body, annotation))
                    published.append(annotation)
                except TooLarge as cause:
                    counts.accepted, counts.rejected = counts.accepted - 1, counts.rejected + 1
                    self._reject(record, outcome.fields, cause, is_mapped)
            elif outcome.is_rejected:
                self._reject(record, outcome.fields, outcome.cause, is_mapped)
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
