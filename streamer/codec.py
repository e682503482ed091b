"""Events to and from JSON. A record's bytes are kept as they came, and the annotation is spliced into them."""

import json
from collections import Counter
from collections.abc import Callable
from itertools import accumulate
from typing import Any, TypeVar

import msgspec

from streamer.annotation import Annotation
from streamer.errors import InvalidEvent
from streamer.events import Event, check_event, mend_surrogates

MAX_RECORD_BYTES = 8 * 2**20
MAX_NESTING = 256
TOO_DEEP = f"the record is nested too deeply, past the limit of {MAX_NESTING} levels: flatten it"
_ALWAYS_WITHIN_LIMITS = 2 * MAX_NESTING  # Bytes: each level takes two.
_DEPTH_STEPS = dict(zip(b"[{]}", (1, 1, -1, -1), strict=True))
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in _DEPTH_STEPS)

Decoded = TypeVar("Decoded")

_as_event = msgspec.json.Decoder(Event).decode
_as_fields = msgspec.json.Decoder(dict[str, Any]).decode
_as_raw_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_as_raw_items = msgspec.json.Decoder(list[msgspec.Raw]).decode
_encode = msgspec.json.Encoder().encode


def decode_event(record: bytes, ignored: Counter[str]) -> tuple[Event, bytes]:
    """The checked event in a JSON object, and that object as strict JSON without any earlier annotation."""
    event, record = _decode(_as_event, record)
    if event.annotation is not msgspec.UNSET:
        record = _encode({name: value for name, value in _as_raw_fields(record).items() if name != "annotation"})
    return check_event(event, ignored), record


def decode_fields(record: bytes) -> dict[str, Any]:
    """All of a JSON object's fields, unchecked."""
    return _decode(_as_fields, record)[0]


def split_list(records: bytes) -> list[bytes]:
    """The items of a JSON array, unchecked."""
    return [bytes(item) for item in _decode(_as_raw_items, records)[0]]


def encode_annotated(record: bytes, annotation: Annotation) -> bytes:
    """A record from `decode_event` with its annotation as the last field."""
    return b"".join((record.rstrip()[:-1], b',"annotation":', _encode(annotation), b"}"))


def check_limits(record: bytes) -> None:
    if len(record) > MAX_RECORD_BYTES:
        raise InvalidEvent(f"the record is over the limit of {MAX_RECORD_BYTES:,} bytes: shorten or split it")
    if record.count(b"[") + record.count(b"{") > MAX_NESTING:
        outside_strings = b"".join(record.replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"')[::2])
        depths = accumulate(map(_DEPTH_STEPS.__getitem__, outside_strings.translate(None, _NOT_BRACKETS)))
        if any(map(MAX_NESTING.__lt__, depths)):
            raise InvalidEvent(TOO_DEEP)


def _decode(decode: Callable[[bytes], Decoded], record: bytes) -> tuple[Decoded, bytes]:
    if len(record) > _ALWAYS_WITHIN_LIMITS:
        check_limits(record)
    try:
        try:
            if not record.isascii():
                record.decode()  # msgspec does not check the fields that it skips.
            return decode(record), record
        except msgspec.DecodeError:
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
        value = json.loads(record.decode(), parse_constant=lambda _: None)
    except ValueError as error:
        raise InvalidEvent(f"not valid JSON ({error}): each record must be one whole JSON object") from None
    return mend_surrogates(json.dumps(value, ensure_ascii=False, separators=(",", ":"))).encode()
