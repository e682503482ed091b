"""Events as Python programs give them, and get them back."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from itertools import chain
from typing import Any
from uuid import UUID

from msgspec.structs import asdict

from streamer.core.annotation import Annotation
from streamer.core.errors import InvalidEvent
from streamer.core.events import Fields, mend_surrogates

_READ_AS_TEXT = ("conversation_id", "text", "speaker", "message_id", "reply_to")
_READ = (*_READ_AS_TEXT, "timestamp", "attachments")
_PLAIN_TYPES = frozenset((str, int, float, bool, type(None), list, dict, datetime))
_are_plain = _PLAIN_TYPES.issuperset


class PythonDecoder:
    def decode(self, record: Any) -> tuple[Fields, None]:
        if type(record) is not dict:
            if not (
                isinstance(record, Mapping) or (_library_of(record), type(record).__name__) == ("pandas", "Series")
            ):
                raise InvalidEvent(f"an event is an object with named fields, not {type(record).__name__}")
            record = dict(record)
        if not _are_plain(map(type, record.values())):
            record = {
                name: value if type(value) in _PLAIN_TYPES else _plain(value, name in _READ)
                for name, value in record.items()
            }
        for name in _READ_AS_TEXT:
            if isinstance(value := record.get(name), str) and not value.isascii():
                try:
                    value.encode()
                except UnicodeEncodeError:
                    record = record | {name: mend_surrogates(value)}
        return record, None

    def decode_all(self, records: list[Any]) -> tuple[list[Fields], list[None]] | None:
        if {*map(type, records)} != {dict}:
            return None
        values = [*chain.from_iterable(map(dict.values, records))]
        try:
            "".join([value for value in values if type(value) is str]).encode()
        except UnicodeEncodeError:
            return None
        return (records, [None] * len(records)) if _are_plain(map(type, values)) else None

    def conversation_id(self, record: Any) -> None:
        return None


class PythonEncoder:
    def prepare(self, fields: Fields, as_written: bytes | None) -> Fields:
        return fields

    def finish(self, body: Fields, annotation: Annotation) -> Fields:
        fields = asdict(annotation)  # Copies of its lists would double the garbage collector's work.
        fields["segments"] = [*map(asdict, annotation.segments)]
        return {**body, "annotation": fields}


def _plain(value: Any, is_read: bool) -> Any:
    """A notebook's or a database's value as Python's own. An array of numbers that we do not read stays as it is."""
    library, kind = _library_of(value), type(value).__name__
    if library == "numpy" and hasattr(value, "tolist"):
        if kind == "datetime64":
            return value.astype("datetime64[us]").item()  # In nanoseconds, it would become an integer.
        return value.tolist() if is_read or value.ndim == 0 or value.dtype.kind in "OU" else value
    if library == "pandas":
        return None if kind in ("NAType", "NaTType") else value
    if is_read and isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    return str(value) if is_read and isinstance(value, UUID) else value


def _library_of(value: object) -> str:
    """Told by name, so that none of them has to be imported."""
    return type(value).__module__.partition(".")[0]
