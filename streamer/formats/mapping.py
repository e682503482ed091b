"""A `Spec` at work: one record in, and out the messages in it, in our form."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from streamer.codec import decode_fields
from streamer.errors import InvalidEvent, StreamerError
from streamer.events import SYSTEM
from streamer.format_names import FIELDS
from streamer.formats.paths import Lookup, compile_path, is_true
from streamer.formats.speakers import Speakers
from streamer.formats.spec import Spec

Fields = dict[str, Any]

PRIVATE_NOTE = "private note"
NO_TEXT = "no text"

_encode = msgspec.json.Encoder().encode


class Mapping:
    """Only what the spec names is copied, and no error quotes a value, since a record can nest private notes."""

    def __init__(self, spec: Spec) -> None:
        if unknown := [name for name in (*spec.chat, *spec.fields) if name not in FIELDS]:
            raise StreamerError(f"an event has no field {unknown[0]}: choose from {', '.join(FIELDS)}, or use --keep")
        if taken := [name for name in spec.keep if name in (*FIELDS, "annotation")]:
            raise StreamerError(f"{taken[0]} is one of the event's own fields: keep it as NAME=PATH, or use --map")
        self.spec = spec
        self._recognise, self._account, self._chats, self._messages = (
            compile_path(path) if path else None for path in (spec.recognise, spec.account, spec.chats, spec.messages)
        )
        self._private = compile_path(spec.private)
        self._chat, self._fields, self._keep = map(_compile_all, (spec.chat, spec.fields, spec.keep))
        self._skip = [(PRIVATE_NOTE, self._private), *_compile_all(spec.skip)]
        self._speakers = Speakers(spec.roles)

    def convert(self, record: bytes, skipped: Counter[str]) -> list[bytes]:
        """The messages in a JSON record, each as a JSON record in our form. What is not one is counted in `skipped`.

        Raises `InvalidEvent`. The results are not yet checked: they go to `decode_event`, like any other record.
        """
        return [_encode(message) for message in self.messages(decode_fields(record), skipped)]

    def messages(self, record: Fields, skipped: Counter[str], place: str | None = None) -> list[Fields]:
        """As `convert`, for a decoded record. A chat with no id is named after the record's `place`."""
        reasons: list[str] = []
        try:
            if self._recognise and not self._recognise(record):
                raise InvalidEvent(f"this is not a record of {self.spec.name}: check --format")
            messages = list(self._read(record, reasons, place))
        except InvalidEvent:
            raise
        except (ValueError, TypeError, OverflowError, RecursionError, re.error) as error:
            function = getattr(error, "function_name", "an expression")
            raise InvalidEvent(f"{function} in the mapping cannot take what this record has there") from None
        for reason in reasons:
            skipped[reason] += 1
        return messages

    def recognises(self, record: Fields) -> bool:
        return bool(self._recognise and self._recognise(record))

    def _read(self, record: Fields, reasons: list[str], place: str | None) -> Iterator[Fields]:
        account = self._account(record) if self._account else None
        chats = _items(self._chats, record, reasons)
        for number, chat in enumerate(chats):
            shared = {name: value for name, lookup in self._chat if (value := lookup(chat)) is not None}
            if place and self._messages and "conversation_id" not in shared:
                shared["conversation_id"] = f"{place}:{number}" if len(chats) > 1 else place
            for item in _items(self._messages, chat, reasons):
                for reason, applies in self._skip:
                    if applies(item):
                        reasons.append(reason)
                        break
                else:
                    message = self._message(item, chat, shared)
                    if account is not None and "conversation_id" in message:
                        message["conversation_id"] = f"{account}:{message['conversation_id']}"
                    is_empty = not (message.get("text") or message.get("attachments"))
                    if message.pop("closed", None):
                        yield from _closing(message, is_empty)
                    elif is_empty and self.spec.skip_empty:
                        reasons.append(NO_TEXT)
                    else:
                        yield message

    def _message(self, item: Any, chat: Any, shared: Fields) -> Fields:
        message = shared.copy()
        for name, lookup in self._fields:
            if (value := lookup(item)) or is_true(value) or (value == "" and name == "text"):
                message[name] = value if type(value) is str else self._without_notes(value)
        for name, lookup in self._keep:
            if (value := lookup(item)) is not None or (value := lookup(chat)) is not None:
                message[name] = self._without_notes(value)
        self._speakers.assign(message)
        return message

    def _without_notes(self, value: Any) -> Any:
        if type(value) is list:
            return [self._without_notes(item) for item in value if not (type(item) is dict and self._private(item))]
        if type(value) is dict:
            return None if self._private(value) else {key: self._without_notes(item) for key, item in value.items()}
        return value


def _compile_all(paths: dict[str, str]) -> list[tuple[str, Lookup]]:
    return [(name, compile_path(path)) for name, path in paths.items()]


def _items(lookup: Lookup | None, holder: Any, reasons: list[str]) -> list[Any]:
    found = lookup(holder) if lookup else holder
    if not found:
        reasons.append("no messages")
        return []
    return found if type(found) is list else [found]


def _closing(message: Fields, is_empty: bool) -> Iterator[Fields]:
    """The end of a chat is a system event, so a last word that comes with it is a message of its own."""
    ending = message
    if not is_empty and message.get("role") != SYSTEM:
        yield message
        ending = {name: message[name] for name in ("conversation_id", "timestamp", "message_id") if name in message}
        if "message_id" in ending:
            ending["message_id"] = f"{ending['message_id']}:closed"
    ending.pop("speaker", None)
    yield ending | {"role": SYSTEM, "closed": True}
