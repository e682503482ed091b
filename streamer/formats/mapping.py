"""A `Spec` at work: one record in, and out the messages in it, in our form."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from streamer.codec import decode_fields
from streamer.errors import InvalidEvent, PrivateNote, StreamerError
from streamer.events import SYSTEM
from streamer.format_names import FIELDS
from streamer.formats.functions import join_ids
from streamer.formats.paths import Lookup, compile_path, is_true
from streamer.formats.speakers import Speakers
from streamer.formats.spec import Spec

Fields = dict[str, Any]
Item = tuple[Fields, str | None]  # A message, and why it is skipped if it is.

NO_TEXT = "no text"


class Mapping:
    """Only what the spec names is copied, and no error quotes a value, since a record can nest private notes."""

    def __init__(self, spec: Spec) -> None:
        if unknown := [name for name in (*spec.chat, *spec.fields) if name not in FIELDS]:
            raise StreamerError(f"an event has no field {unknown[0]}: choose from {', '.join(FIELDS)}, or use --keep")
        if taken := [name for name in spec.keep if name in (*FIELDS, "annotation")]:
            raise StreamerError(f"{taken[0]} is one of the event's own fields: keep it as NAME=PATH, or use --map")
        self.spec = spec
        optional = spec.accept, spec.recognise, spec.account, spec.chats, spec.messages
        self._accept, self._recognise, self._account, self._chats, self._messages = (
            compile_path(path) if path else None for path in optional
        )
        self._private = compile_path(spec.private)
        self._chat, self._fields, self._keep = map(_compile_all, (spec.chat, spec.fields, spec.keep))
        self._skip = [(PrivateNote.reason, self._private), *_compile_all(spec.skip)]
        self._conversation_id = dict(self._fields).get("conversation_id", lambda _: None)
        self._speakers = Speakers(spec.roles)

    def convert(self, record: bytes, skipped: Counter[str]) -> list[bytes]:
        """The messages in a JSON record, each as a JSON record in our form. What is not one is counted in `skipped`.

        Raises `InvalidEvent`. The results are not yet checked: they go to `decode_event`, like any other record.
        """
        return [msgspec.json.encode(message) for message in self.messages(decode_fields(record), skipped)]

    def messages(self, record: Fields, skipped: Counter[str]) -> list[Fields]:
        """As `convert`, for a decoded record."""
        messages = []
        for message, reason in self.items(record):
            if reason:
                skipped[reason] += 1
            else:
                messages.append(message)
        return messages

    def items(self, record: Fields, place: str | None = None) -> list[Item]:
        """All that the record holds, in its order. A chat with no id is named after the record's `place`."""
        try:
            if self._accept and not self._accept(record):
                raise InvalidEvent(f"this is not a record of {self.spec.name}: check --format")
            return list(self._read(record, place))
        except InvalidEvent:
            raise
        except (ValueError, TypeError, OverflowError, RecursionError, re.error) as error:
            function = getattr(error, "function_name", "an expression")
            raise InvalidEvent(f"{function} in the mapping cannot take what this record has there") from None

    def recognises(self, record: Fields) -> bool:
        return all(test(record) for test in (self._accept, self._recognise) if test)

    def _read(self, record: Fields, place: str | None) -> Iterator[Item]:
        account = self._account(record) if self._account else None
        chats = _as_list(self._chats(record)) if self._chats else [record]
        for number, chat in enumerate(chats or [{}]):
            shared = {name: value for name, lookup in self._chat if (value := lookup(chat)) is not None}
            if place and self._messages and "conversation_id" not in shared:
                shared["conversation_id"] = f"{place}:{number}" if len(chats) > 1 else place
            parts = _as_list(self._messages(chat)) if self._messages else [chat]
            if not parts:
                yield {}, "no messages"
            for part in parts:
                message, reason = self._item(part, chat, shared)
                if account is not None and "conversation_id" in message:
                    message["conversation_id"] = join_ids(account, message["conversation_id"])
                if reason:
                    yield message, reason
                elif message.get("closed") is True:
                    yield from _closing(message)
                else:
                    yield message, NO_TEXT if self.spec.skip_empty and _is_empty(message) else None

    def _item(self, part: Any, chat: Any, shared: Fields) -> Item:
        for reason, applies in self._skip:
            if applies(part):
                conversation_id = self._conversation_id(part)
                return shared | {"conversation_id": conversation_id} if is_true(conversation_id) else {**shared}, reason
        message = self._without_notes(part) | shared if self.spec.keep_all and type(part) is dict else shared.copy()
        for name, lookup in self._fields:
            if (value := lookup(part)) or (value is not None and (is_true(value) or (value == "" and name == "text"))):
                message[name] = value if type(value) is str else self._without_notes(value)
        for name, lookup in self._keep:
            if (value := lookup(part)) is not None or (value := lookup(chat)) is not None:
                message[name] = self._without_notes(value)
        self._speakers.assign(message)
        return message, None

    def _without_notes(self, value: Any) -> Any:
        if type(value) is list:
            return [self._without_notes(item) for item in value if not (type(item) is dict and self._private(item))]
        if type(value) is dict:
            return None if self._private(value) else {key: self._without_notes(item) for key, item in value.items()}
        return value


def _compile_all(paths: dict[str, str]) -> list[tuple[str, Lookup]]:
    return [(name, compile_path(path)) for name, path in paths.items()]


def _as_list(found: Any) -> list[Any]:
    return found if type(found) is list else [found] if found else []


def _is_empty(message: Fields) -> bool:
    return not (message.get("text") or message.get("attachments"))


def _closing(message: Fields) -> Iterator[Item]:
    """The end of a chat is a system event, so a last word that comes with it is a message of its own."""
    ending = message
    if not _is_empty(message) and message.get("role") != SYSTEM:
        del message["closed"]
        yield message, None
        ending = {name: message[name] for name in ("conversation_id", "timestamp", "message_id") if name in message}
        if "message_id" in ending:
            ending["message_id"] = f"{ending['message_id']}:closed"
    ending.pop("speaker", None)
    yield ending | {"role": SYSTEM, "closed": True}, None
