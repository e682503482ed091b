"""Kafka's ends of the processor. Input values may be JSON, MessagePack or a registry's, record by record."""

from collections import Counter
from typing import TYPE_CHECKING

import msgspec

from streamer.codecs.json import JSON_DECODER, JSON_ENCODER
from streamer.codecs.msgpack import MAP_MARKS, MessagePackEncoder, decode_map
from streamer.codecs.registry import KEY_SCHEMA_HEADER, VALUE_SCHEMA_HEADER, is_framed
from streamer.core.errors import InvalidEvent, NotAMessage
from streamer.core.events import Fields, conversation_id_from
from streamer.kafka.headers import Headers
from streamer.kafka.records import Record, value_of
from streamer.processing.note_marks import is_note, note_test
from streamer.processing.private_notes import PRIVATE_NOTE
from streamer.processing.reading import Encoder

if TYPE_CHECKING:
    from streamer.codecs.registry.client import Registry

ENCODERS: dict[str, Encoder] = {"json": JSON_ENCODER, "msgpack": MessagePackEncoder()}

_NEEDS_REGISTRY = "it is framed for a Schema Registry (Avro, Protobuf or JSON Schema): give --schema-registry URL"
_NO_ID = "conversation_id is missing, and the key is {}: give one or the other"

_decode_json = JSON_DECODER.decode


class RecordDecoder:
    """With a `registry`, it may raise `RegistryUnavailable`, and should then be asked again later."""

    def __init__(self, ignored: Counter[str], registry: "Registry | None" = None) -> None:
        self._ignored, self._registry = ignored, registry

    def decode(self, record: Record) -> tuple[Fields, bytes | None]:
        if (value := record.value()) is None:
            raise NotAMessage("tombstone")
        if (headers := self._headers(record)) and _marks_a_note(headers):
            raise NotAMessage(PRIVATE_NOTE)
        if self._registry and (framed := framed_value(record)):
            return _decode_json(self._registry.to_json(framed))
        try:
            return (decode_map(value), None) if value[:1] in MAP_MARKS else _decode_json(value)
        except InvalidEvent:
            if framed_value(record):
                raise InvalidEvent(_NEEDS_REGISTRY) from None
            raise

    def decode_all(self, records: list[Record]) -> tuple[list[Fields], list[bytes]] | None:
        """A value that is framed, or MessagePack, is not JSON."""
        for headers in filter(None, map(self._headers, records)):
            if _marks_a_note(headers) or VALUE_SCHEMA_HEADER in dict(headers):
                return None
        return JSON_DECODER.decode_all(list(map(value_of, records)))

    def conversation_id(self, record: Record) -> str | None:
        key = record.key() or b""
        if self._registry and key and (framed := _framed(key, record, KEY_SCHEMA_HEADER)):
            try:
                return conversation_id_from(msgspec.json.decode(self._registry.to_json(framed), type=str | int))
            except ValueError:
                raise InvalidEvent(_NO_ID.format("not a string or an integer in the registry")) from None
        try:
            return key.decode()
        except UnicodeDecodeError:
            raise InvalidEvent(_NO_ID.format("not UTF-8")) from None

    def _headers(self, record: Record) -> Headers | None:
        try:
            return record.headers()
        except (UnicodeDecodeError, SystemError):  # A name that is not UTF-8.
            record.set_headers([])  # Asked again, the client would crash on its half-made list.
            self._ignored["headers"] += 1
            return None


def _marks_a_note(headers: Headers) -> bool:
    """A record's headers enclose its text, so a mark among them counts."""
    return any(note_test(name) and is_note({name: (mark or b"").decode(errors="replace")}) for name, mark in headers)


def encoder_for(encoding: str, registry: "Registry | None", topic: str) -> Encoder:
    if registry and encoding == "avro":
        return registry.avro_encoder(f"{topic}-value")
    return ENCODERS[encoding]


def framed_value(record: Record) -> bytes | None:
    """The value with its schema's id before it, if it has a schema in a registry."""
    return _framed(record.value() or b"", record, VALUE_SCHEMA_HEADER)


def _framed(data: bytes, record: Record, header: str) -> bytes | None:
    for name, frame in record.headers() or ():
        if name == header and frame:
            return frame + data
    return data if is_framed(data) else None
