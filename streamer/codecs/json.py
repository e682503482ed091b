"""Events to and from JSON. A record's bytes are kept as they came, and the annotation is spliced into them."""

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate, repeat
from operator import contains
from typing import Any, TypeVar

import msgspec

from streamer.core.annotation import Annotation
from streamer.core.errors import InvalidEvent, OverLimit
from streamer.core.events import Fields, mend_surrogates

MAX_RECORD_BYTES = 8 * 2**20
MAX_NESTING = 256
TOO_LARGE = f"the record is over the limit of {MAX_RECORD_BYTES:,} bytes: shorten or split it"
TOO_DEEP = f"the record is nested too deeply, past the limit of {MAX_NESTING} levels: flatten it"
_ALWAYS_WITHIN_LIMITS = 2 * MAX_NESTING  # Bytes: each level takes two.
_DEPTH_STEPS = dict(zip(b"[{]}", (1, 1, -1, -1), strict=True))
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in _DEPTH_STEPS)
_CONVERSATION_ID = re.compile(rb'"conversation_id"\s*:\s*(-?\d{1,99}|"(?:[^"\\]|\\.){1,4096}")')

Decoded = TypeVar("Decoded")

# With Python's own floats, a number such as 1e999 costs its field and not the record.
_as_fields = msgspec.json.Decoder(Fields, float_hook=float).decode
_as_raw_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_as_raw_items = msgspec.json.Decoder(list[msgspec.Raw]).decode
_encode = msgspec.json.Encoder().encode


class JsonDecoder:
    def decode(self, record: bytes) -> tuple[Fields, bytes | None]:
        fields, record = _decode(_as_fields, record)
        return fields, _encode(without_annotation(_as_raw_fields(record))) if "annotation" in fields else record

    def decode_all(self, records: list[Any]) -> tuple[list[Fields], list[bytes]] | None:
        try:
            for record in records:
                if len(record) > _ALWAYS_WITHIN_LIMITS:
                    check_limits(record)
            decoded = list(map(_as_fields, records))
        except (TypeError, ValueError, RecursionError):
            return None
        return None if any(map(contains, decoded, repeat("annotation"))) else (decoded, records)

    def conversation_id(self, record: bytes) -> None:
        return None


class JsonEncoder:
    def prepare(self, fields: Fields, as_written: bytes | None) -> bytes:
        return as_written or to_json(without_annotation(fields))

    def finish(self, body: bytes, annotation: Annotation) -> bytes:
        return b"".join((body.rstrip()[:-1], b',"annotation":', _encode(annotation), b"}"))


JSON_DECODER, JSON_ENCODER = JsonDecoder(), JsonEncoder()


def decode_fields(record: bytes) -> Fields:
    """All of a JSON object's fields, unchecked."""
    return _decode(_as_fields, record)[0]


def split_list(records: bytes) -> list[bytes]:
    """The items of a JSON array, unchecked."""
    return [bytes(item) for item in _decode(_as_raw_items, records)[0]]


def to_json(fields: Fields) -> bytes:
    try:
        return _encode(fields)
    except RecursionError:
        raise InvalidEvent(TOO_DEEP) from None
    except TypeError:
        raise InvalidEvent("it holds a value that JSON cannot express: use --output-encoding msgpack") from None


def without_annotation(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if name != "annotation"} if "annotation" in fields else fields


def check_limits(record: bytes) -> None:
    if len(record) > MAX_RECORD_BYTES:
        raise OverLimit(TOO_LARGE, _place_of(record))
    if record.count(b"[") + record.count(b"{") > MAX_NESTING:
        outside_strings = b"".join(record.replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"')[::2])
        depths = accumulate(map(_DEPTH_STEPS.__getitem__, outside_strings.translate(None, _NOT_BRACKETS)))
        if any(map(MAX_NESTING.__lt__, depths)):
            raise OverLimit(TOO_DEEP, _place_of(record))


def _place_of(record: bytes) -> Fields:
    """Labels count such a record among its conversation's."""
    with suppress(ValueError):
        if found := _CONVERSATION_ID.search(record):
            return {"conversation_id": json.loads(found[1])}
    return {}


def _decode(decode: Callable[[bytes], Decoded], record: bytes) -> tuple[Decoded, bytes]:
    if len(record) > _ALWAYS_WITHIN_LIMITS:
        check_limits(record)
    try:
        try:
            return decode(record), record
        except ValueError:
            record = strict_json(record)
            return decode(record), record
    except UnicodeDecodeError as error:
        raise InvalidEvent(f"byte {error.start + 1} is not UTF-8: save or send it as UTF-8") from None
    except RecursionError:
        raise InvalidEvent(TOO_DEEP) from None
    except msgspec.DecodeError as error:
        raise InvalidEvent(f"not an event ({error}): each record must be one JSON object") from None


def strict_json(record: bytes) -> bytes:
    """Mend what JavaScript and Python write but strict JSON forbids: half an emoji, and NaN (which becomes null)."""
    try:
        value = json.loads(record.decode(), parse_constant=lambda _: None, parse_float=_finite)
    except UnicodeDecodeError:
        raise
    except ValueError as error:
        raise InvalidEvent(f"not valid JSON ({error}): each record must be one whole JSON object") from None
    return mend_surrogates(json.dumps(value, ensure_ascii=False, separators=(",", ":"))).encode()


def _finite(number: str) -> float | None:
    return value if math.isfinite(value := float(number)) else None
