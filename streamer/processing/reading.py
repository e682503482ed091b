"""From records to checked messages: decode, map, drop notes, check. Nothing here changes a conversation or a count."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress, count
from operator import not_
from typing import Any, Protocol, cast

from streamer.core.annotation import Annotation
from streamer.core.errors import InvalidEvent, NotAMessage, OverLimit
from streamer.core.events import Event, Fields, event_from, events_from
from streamer.processing.outcomes import Accepted, Dropped, Outcome, place_only
from streamer.processing.private_notes import publishable, suspects

TOO_DEEP = "the record is nested too deeply: flatten it"
_WORTH_COLUMNS = 16  # Records.


class Decoder(Protocol):
    def decode(self, record: Any) -> tuple[Fields, bytes | None]:
        """A record's fields and, if it came as JSON, those fields as they were written, less any annotation.

        Raises `InvalidEvent`.
        """

    def decode_all(self, records: list[Any]) -> tuple[list[Fields], Sequence[bytes | None]] | None:
        """The same for many, as two columns. It raises nothing, and gives None if any record is out of the ordinary."""

    def conversation_id(self, record: Any) -> str | None:
        """What stands in for the field, where a message lacks it. Raises `InvalidEvent`."""


class Encoder(Protocol):
    """It works in two steps, so that what cannot be written is refused before it has changed a conversation."""

    def prepare(self, fields: Fields, as_written: bytes | None) -> Any:
        """The body of a message, without any earlier annotation. Raises `InvalidEvent`."""

    def finish(self, body: Any, annotation: Annotation) -> Any: ...


class Mapper(Protocol):
    def items(self, record: Fields) -> list[tuple[Fields, str | None]]:
        """The messages in someone else's record, in our form, each with the reason to skip it if there is one."""


@dataclass
class Reader:
    decoder: Decoder
    encoder: Encoder

    def read(self, records: list[Any], mapper: Mapper | None) -> list[Outcome]:
        """A file's reader gives a `Dropped` in place of a row that it could make no record of."""
        decoded = self.decoder.decode_all(records) if mapper is None and len(records) >= _WORTH_COLUMNS else None
        return self._check_all(records, *decoded) if decoded else self._read_singly(records, mapper)

    def _read_singly(self, records: list[Any], mapper: Mapper | None) -> list[Outcome]:
        outcomes: list[Outcome] = []
        decode, check = self.decoder.decode, self._check
        for origin, record in enumerate(records):
            if type(record) is Dropped:
                outcomes.append(Dropped(origin, record.cause, record.fields))
                continue
            try:
                fields, as_written = decode(record)
                if mapper is None:
                    outcomes.append(check(origin, record, fields, as_written))
                    continue
                for message, reason in mapper.items(fields):
                    outcomes.append(Dropped(origin, NotAMessage(reason)) if reason else check(origin, record, message))
            except InvalidEvent as cause:
                outcomes.append(
                    Dropped(origin, cause.with_traceback(None), cause.place if type(cause) is OverLimit else {})
                )
        return outcomes

    def _check_all(self, records: list[Any], given: list[Fields], written: Sequence[bytes | None]) -> list[Outcome]:
        """Most messages are accepted as they are. Any other is left to `_check`, which says what becomes of it."""
        if len(doubtful := suspects(given)) < len(given):
            events = cast(list[Event], events_from(given))  # Each None is replaced below.
            with suppress(InvalidEvent):
                outcomes: list[Outcome] = [
                    *map(Accepted, count(), given, events, map(self.encoder.prepare, given, written))
                ]
                for at in {*doubtful, *compress(count(), map(not_, events))}:
                    outcomes[at] = self._check(at, records[at], given[at], written[at])
                return outcomes
        return list(map(self._check, count(), records, given, written))

    def _check(self, origin: int, record: Any, given: Fields, as_written: bytes | None = None) -> Outcome:
        try:
            fields = publishable(given)
        except NotAMessage as note:
            return Dropped(origin, note.with_traceback(None), place_only(given))
        except RecursionError:
            return Dropped(origin, InvalidEvent(TOO_DEEP), place_only(given))
        try:
            name = fields.get("conversation_id")
            if (name is None or (type(name) is str and not name)) and (name := self.decoder.conversation_id(record)):
                fields = fields | {"conversation_id": name}
            event = event_from(fields)
            return Accepted(
                origin, fields, event, self.encoder.prepare(fields, as_written if fields is given else None)
            )
        except InvalidEvent as cause:
            return Dropped(origin, cause.with_traceback(None), fields)
