"""A table's rows as events, and their outcomes as the table's new columns."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import pyarrow as pa

from streamer.codecs.arrow import ANNOTATION_SCHEMA, annotation_table
from streamer.codecs.python import PythonDecoder
from streamer.core.booleans import is_no, is_yes
from streamer.core.errors import InvalidEvent, NotAMessage
from streamer.core.events import Fields
from streamer.core.roles import role_from
from streamer.library.frames import frame_from
from streamer.mappings.mapping import NO_TEXT
from streamer.mappings.names import FIELDS
from streamer.mappings.speakers import Speakers
from streamer.mappings.usual import ROLES_BY_FLAG, kind_to_skip, missing_fields, usual_columns
from streamer.processing.outcomes import Accepted, Dropped, Outcome

_decode = PythonDecoder().decode
_assign_role = Speakers({}).assign


class FrameRows:
    def __init__(self, table: object) -> None:
        self._frame = frame_from(table)
        names = self._frame.names
        if len(set(names)) < len(names):
            raise InvalidEvent("two of the table's columns have the same name: rename or drop one")
        is_annotated = set(ANNOTATION_SCHEMA.names) <= set(names)
        self._renamed = {
            name: f"{name} (column)" for name in names if name in ANNOTATION_SCHEMA.names and not is_annotated
        }
        given = [name for name in names if not (is_annotated and name in ANNOTATION_SCHEMA.names)]
        self._purposes = usual_columns(name for name in given if isinstance(name, str))
        if missing := ["conversation_id"] * ("conversation_id" not in self._purposes) + missing_fields(self._purposes):
            raise InvalidEvent(
                f"the table has no column for {' or '.join(missing)}: rename or add one."
                f" It has: {', '.join(map(str, names))}"
            )
        read = {name: purpose for purpose, name in self._purposes.items() if purpose in FIELDS}
        # The field that each column is given as. One that bears a field's name and is not taken for it steps aside.
        self._fields = {name: read.get(name) or (f"{name} (column)" if name in FIELDS else str(name)) for name in given}
        self._cells = {name: self._frame.column(name) for name in given}

    def events(self) -> Iterator[Fields | Dropped]:
        fields = list(self._fields.values())
        purposes = {purpose: self._fields[name] for purpose, name in self._purposes.items()}
        kinds = [purposes[purpose] for purpose in ("kind", "role") if purpose in purposes]
        flags = [(purposes[purpose], roles) for purpose, roles in ROLES_BY_FLAG.items() if purpose in purposes]
        for row, cells in enumerate(zip(*self._cells.values(), strict=True)):
            event = _decode(dict(zip(fields, cells, strict=True)))[0]
            event = {name: value for name, value in event.items() if not _is_missing(value)}
            for flag, (if_true, if_false) in flags:
                if is_yes(event.get(flag)) or is_no(event.get(flag)):
                    event.setdefault("role", if_true if is_yes(event[flag]) else if_false)
            reason = _reason_to_skip(event, kinds)
            _assign_role(event)
            yield Dropped(row, NotAMessage(reason)) if reason else event

    def annotated(self, outcomes: Sequence[Outcome], *, redacted: bool) -> Any:
        """The table with the annotations' columns. When it is `redacted`, so are its own."""
        messages = [one if isinstance(one, Accepted) else None for one in sorted(outcomes, key=lambda one: one.origin)]
        annotations = annotation_table([message.annotation if message else None for message in messages])
        columns = dict(self._redacted_columns(messages)) if redacted else {}
        columns |= zip(annotations.column_names, annotations.columns, strict=True)
        blanked = [message is None for message in messages]
        return self._frame.with_columns(self._renamed, columns, blanked if redacted and any(blanked) else None)

    def _redacted_columns(self, messages: Sequence[Accepted | None]) -> Iterator[tuple[Any, pa.Array]]:
        """Those that redaction has changed. One that now holds both numbers and placeholders becomes text."""
        for name, field in self._fields.items():
            cells: list[Any] = []
            has_changed = False
            for message, cell in zip(messages, self._cells[name], strict=True):
                given = _decode({field: cell})[0][field]
                if message is None or _is_missing(given):
                    cells.append(None)
                    continue
                cells.append(given if field == "role" and role_from(given) else message.fields.get(field))
                has_changed = has_changed or (cells[-1] is not given and cells[-1] != given)
            if has_changed:
                yield self._renamed.get(name, name), _array(cells)


def in_time_order(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """A table's rows come in any order. Ties keep its direction, and a row with no time stays behind the one before."""
    chats: defaultdict[str, list[Accepted]] = defaultdict(list)
    for outcome in outcomes:
        if isinstance(outcome, Accepted):
            chats[outcome.event.conversation_id].append(outcome)
    ordered: list[Outcome] = [outcome for outcome in outcomes if isinstance(outcome, Dropped)]
    for chat in chats.values():
        times = filter(None, (message.event.timestamp for message in chat))
        if sum((a < b) - (a > b) for a, b in pairwise(times)) < 0:
            chat.reverse()
        last = 0.0
        keys = {message.origin: (last := message.event.timestamp or last) for message in chat}
        ordered += sorted(chat, key=lambda message: keys[message.origin])
    return ordered


def _is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def _reason_to_skip(event: Fields, kinds: list[str]) -> str | None:
    for kind in kinds:
        if reason := kind_to_skip(str(event.get(kind))):
            return reason
    return None if "text" in event or event.get("attachments") or event.get("closed") else NO_TEXT


def _array(cells: list[Any]) -> pa.Array:
    try:
        return pa.array(cells)
    except (pa.ArrowException, OverflowError):
        return pa.array([cell if cell is None else str(cell) for cell in cells], pa.string())
