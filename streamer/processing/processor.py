"""The one path: decode, map, drop notes, check, redact, annotate, expire, encode.

Files, Kafka, HTTP and the library differ only in the decoder and the encoder at its ends.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from streamer.core.annotation import Redelivery
from streamer.core.annotator import EventAnnotator, Results
from streamer.core.errors import REDELIVERY, InvalidEvent, NotAMessage
from streamer.core.events import conversation_id_from, event_from
from streamer.core.expiry import Expiry
from streamer.processing.counts import Counts
from streamer.processing.label_positions import LabelPositions
from streamer.processing.outcomes import Accepted, Dropped, Outcome, place_only
from streamer.processing.reading import TOO_DEEP, Decoder, Encoder, Mapper, Reader
from streamer.processing.redaction.annotator import RedactingAnnotator

if TYPE_CHECKING:
    from streamer.processing.redaction.redactor import Redactor


@dataclass
class Begun:
    """Records that the model has been given. Some conversations end after them, and those that `expired` may return."""

    outcomes: list[Outcome]
    accepted: list[Accepted]
    results: Callable[[], Results]
    ended: list[str] = field(default_factory=list)
    expired: list[str] = field(default_factory=list)
    expired_lengths: list[int] = field(default_factory=list)


@dataclass
class Processor:
    """`process` takes records the whole way. Files and Kafka take single steps, to read while the model works."""

    annotator: EventAnnotator
    decoder: Decoder
    encoder: Encoder
    counts: Counts = field(default_factory=Counts)
    label_positions: LabelPositions | None = None  # For files, whose labels count their records.
    redactor: "Redactor | None" = None

    def __post_init__(self) -> None:
        if self.redactor is not getattr(self.annotator, "redactor", None):
            raise TypeError("a processor and its annotator share one redactor: use annotator_for(model, redactor)")
        self._reader = Reader(self.decoder, self.encoder)
        self._latest: Begun | None = None

    def process(self, records: Iterable[Any], mapper: Mapper | None, expiry: Expiry, present: float) -> list[Outcome]:
        begun = self.begin(self.read(records, mapper))
        self.expire_after(begun, expiry, present)
        return self.finish(begun)

    def read(self, records: Iterable[Any], mapper: Mapper | None = None) -> list[Outcome]:
        """Everything up to redaction, which changes no conversation and no count. Only ids are public by then."""
        outcomes = self._reader.read(list(records), mapper)
        if self.redactor:
            for outcome in outcomes:
                if type(outcome) is Accepted:
                    outcome.event.conversation_id = self.redactor.conversation_id(outcome.event.conversation_id)
        return outcomes

    def annotate(self, outcomes: list[Outcome]) -> list[Outcome]:
        return self.finish(self.begin(outcomes))

    def redacted(self, outcomes: list[Outcome]) -> list[Outcome]:
        if isinstance(annotator := self.annotator, RedactingAnnotator):
            return [self._redact(outcome, annotator) for outcome in outcomes]
        return outcomes

    def begin(self, outcomes: list[Outcome], ahead: bool = False) -> Begun:
        """Redact those that were accepted, and give them to the model. With `ahead`, it works on another core."""
        self._end_conversations()
        outcomes = self.redacted(outcomes)
        accepted = [outcome for outcome in outcomes if type(outcome) is Accepted]
        self._latest = Begun(outcomes, accepted, self.annotator.begin([message.event for message in accepted], ahead))
        return self._latest

    def expire_after(self, begun: Begun, expiry: Expiry, present: float) -> None:
        expiry.touch({message.event.conversation_id: message.event.timestamp for message in begun.accepted}, present)
        begun.expired = expiry.sweep()

    def finish(self, begun: Begun) -> list[Outcome]:
        """Give the messages their annotations, drop the redeliveries, and count all. The next may have begun."""
        outcomes, accepted, results, copies = begun.outcomes, begun.accepted, begun.results(), {}
        for outcome in outcomes if len(accepted) < len(outcomes) else ():
            if type(outcome) is Dropped:
                self.counts.note_dropped(outcome)
        self.counts.note_results(results, [message.event.unreadable for message in accepted])
        for message, result in zip(accepted, results, strict=True):
            if type(result) is Redelivery:
                cause, place = NotAMessage(REDELIVERY), place_only(message.fields)
                copies[id(message)] = Dropped(message.origin, cause, place, result.position)
            else:
                message.annotation = result
        if copies:
            outcomes = [copies.get(id(outcome), outcome) for outcome in outcomes]
        if begun is self._latest:
            self._end_conversations()
        if self.label_positions:
            for message in self.label_positions.renumber(outcomes):
                message.body = self.encoder.prepare(message.fields, None)
            for conversation_id, length in zip(begun.expired, begun.expired_lengths, strict=True):
                self.label_positions.restart(conversation_id, length)
        return outcomes

    def forget(self, expired: list[str]) -> list[int]:
        """Returns how long each conversation was."""
        self.counts.expired += len(expired)
        return list(map(self.annotator.forget, expired))

    def encode(self, message: Accepted) -> Any:
        return self.encoder.finish(message.body, message.annotation)

    def _end_conversations(self) -> None:
        latest, self._latest = self._latest, None
        if latest and (latest.expired or latest.ended):
            latest.expired_lengths = self.forget(latest.expired)
            for conversation_id in latest.ended:
                self.annotator.forget(conversation_id)

    def _redact(self, outcome: Outcome, annotator: RedactingAnnotator) -> Outcome:
        """The one place where personal data is taken out. Of a record that is dropped, only its place is left."""
        if isinstance(outcome, Accepted):
            try:
                fields = annotator.redact(outcome.fields, outcome.event)
                return Accepted(outcome.origin, fields, event_from(fields), self.encoder.prepare(fields, None))
            except RecursionError:
                outcome = Dropped(outcome.origin, InvalidEvent(TOO_DEEP), outcome.fields)
            except InvalidEvent as cause:
                outcome = Dropped(outcome.origin, cause.with_traceback(None), outcome.fields)
        place = place_only(outcome.fields)
        try:
            place["conversation_id"] = annotator.redactor.conversation_id(
                conversation_id_from(place["conversation_id"])
            )
        except (KeyError, InvalidEvent):
            place = {}
        return Dropped(outcome.origin, outcome.cause, place)
