"""Record values to events and back, as JSON or MessagePack.

A value is read into its event and its *body*: the same fields in the output's encoding, ready for the annotation
to be spliced in. So whatever cannot be written is refused before it has changed a conversation.
"""

from collections import Counter
from typing import Any, Protocol

import msgspec

from streamer.annotation import Annotation
from streamer.codec import MAX_RECORD_BYTES, decode_event, decode_fields, encode_annotated
from streamer.errors import InvalidEvent
from streamer.events import Event, event_from

# The first bytes of a MessagePack map. No JSON text starts with one.
_MAP_MARKS = frozenset(bytes([mark]) for mark in (*range(0x80, 0x90), 0xDE, 0xDF))

_to_json = msgspec.json.Encoder().encode
_to_msgpack = msgspec.msgpack.Encoder().encode


class Wire(Protocol):
    def read(self, value: bytes, key: bytes | None, ignored: Counter[str]) -> tuple[Event, bytes]:
        """The checked event in a value of either encoding, and its body. Raises `InvalidEvent`."""

    def write(self, body: bytes, annotation: Annotation) -> bytes: ...


class JsonOutput:
    write = staticmethod(encode_annotated)

    def read(self, value: bytes, key: bytes | None, ignored: Counter[str]) -> tuple[Event, bytes]:
        if value[:1] not in _MAP_MARKS:
            try:
                return decode_event(value, ignored)
            except InvalidEvent:
                pass  # Perhaps the key names the conversation. Any other fault is met again below.
        fields = _own_fields(value, key)
        return event_from(fields, ignored), to_json(fields)


class MessagePackOutput:
    def read(self, value: bytes, key: bytes | None, ignored: Counter[str]) -> tuple[Event, bytes]:
        fields = _own_fields(value, key)
        event = event_from(fields, ignored)
        fields["annotation"] = None  # One byte, at the end, which `write` replaces.
        try:
            try:
                return event, _to_msgpack(fields)
            except OverflowError:
                return event, _to_msgpack(_spell_out_long_integers(fields))
        except RecursionError:
            raise InvalidEvent("the record is nested too deeply: flatten it") from None

    def write(self, body: bytes, annotation: Annotation) -> bytes:
        return body[:-1] + _to_msgpack(annotation)


OUTPUTS: dict[str, Wire] = {"json": JsonOutput(), "msgpack": MessagePackOutput()}


def fields_of(value: bytes) -> dict[str, Any]:
    """All of the fields in a value of either encoding, unchecked."""
    if value[:1] not in _MAP_MARKS or len(value) > MAX_RECORD_BYTES:
        return decode_fields(value)
    try:
        return msgspec.msgpack.decode(value, type=dict[str, Any])
    except (msgspec.DecodeError, ValueError, TypeError, OverflowError, RecursionError):
        raise InvalidEvent("not valid MessagePack: each record must be one whole map, with UTF-8 strings") from None


def to_json(fields: dict[str, Any]) -> bytes:
    try:
        return _to_json(fields)
    except (TypeError, RecursionError):
        raise InvalidEvent("it holds a value that JSON cannot express: use --output-encoding msgpack") from None


def _own_fields(value: bytes, key: bytes | None) -> dict[str, Any]:
    fields = fields_of(value)
    fields.pop("annotation", None)
    if key and fields.get("conversation_id") in (None, ""):
        try:
            fields["conversation_id"] = key.decode()
        except UnicodeDecodeError:
            raise InvalidEvent("conversation_id is missing, and the key is not UTF-8: give one or the other") from None
    return fields


def _spell_out_long_integers(value: Any) -> Any:
    """MessagePack's integers end at 64 bits, so longer ones go as their digits."""
    if isinstance(value, dict):
        return {name: _spell_out_long_integers(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_spell_out_long_integers(item) for item in value]
    return str(value) if isinstance(value, int) and not -(2**63) <= value < 2**64 else value
