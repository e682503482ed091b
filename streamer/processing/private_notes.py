"""Keeping private notes out of what is published. `note_marks` says what marks one.

A mark counts on a message, or on any object that encloses its text. A marked object elsewhere in a record is cut out.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Mapping
from dataclasses import dataclass
from itertools import compress
from operator import is_
from typing import Any

import msgspec

from streamer.core.errors import NotAMessage
from streamer.core.events import AGENT, ROLES, Fields
from streamer.processing.note_marks import NoteTest, holds_notes, is_note, note_test

PRIVATE_NOTE = "private note"

# In an event with one of our roles and a plain speaker, these fields need no closer look.
_PLAIN_FIELDS = frozenset(("conversation_id", "text", "speaker", "role", "message_id", "timestamp", "closed"))
_SCALARS = frozenset((int, float, bool, type(None)))
_NEVER_EQUAL = frozenset((str, bool, type(None)))  # A set would take 1 for True, and the marks do not.
_NAMING_FIELD = re.compile(r"(\w*_)?(id|name|email)|\w+(Id|Name)")
_CUT = object()


def publishable(fields: Fields) -> Fields:
    """An event's fields without any nested note: the same object if it has none. Raises `NotAMessage` for a note."""
    role, speaker = fields.get("role", AGENT), fields.get("speaker", "")
    suspect = fields
    if type(role) is type(speaker) is str and role in ROLES:
        if _PLAIN_FIELDS.issuperset(fields):
            return fields
        suspect = {name: value for name, value in fields.items() if name not in _PLAIN_FIELDS}
    if is_note(suspect):
        raise NotAMessage(PRIVATE_NOTE)
    if (kept := without_notes(suspect)) is suspect:
        return fields
    kept = {**fields, **kept}
    if isinstance(text := fields.get("text"), str):
        kept["text"] = text  # What someone typed is not a nested note, even if it is JSON.
    return kept


def suspects(records: list[Fields]) -> Collection[int]:
    """Where `publishable` may cut or refuse something. It looks at a field at a time, which is far quicker."""
    roles = [record.get("role", AGENT) for record in records]
    speakers = [record.get("speaker", "") for record in records]
    if not ({*map(type, roles), *map(type, speakers)} <= {str} and {*roles} <= ROLES.keys()):
        return range(len(records))
    found: set[int] = set()
    for name, column in _other_fields(records).items():
        values = list(column.values())
        if not note_test(name):
            if not _is_clean({name: values}):
                found.update(at for at, value in column.items() if not _is_clean({name: value}))
        elif {*map(type, values)} <= _NEVER_EQUAL:
            marks = {value for value in set(values) if not _is_clean({name: value})}
            found.update(compress(column, map(marks.__contains__, values)))
        else:
            return range(len(records))
    return found


def _other_fields(records: list[Fields]) -> dict[str, dict[int, Any]]:
    """The values of each field that is not a plain one, by their records' places."""
    columns: defaultdict[str, dict[int, Any]] = defaultdict(dict)
    for at, record in enumerate(records):
        if not _PLAIN_FIELDS.issuperset(record):
            for name, value in record.items():
                if name not in _PLAIN_FIELDS:
                    columns[name][at] = value
    return columns


def _is_clean(fields: Fields) -> bool:
    try:
        return publishable(fields) is fields
    except (NotAMessage, RecursionError):
        return False


def _cut_out(marked: Any) -> Any:
    """A private channel or a member of staff is no note, if all that the object has is its name and its marks."""
    only_names = isinstance(marked, Mapping) and all(
        (note_test(name) and not holds_notes(name, value)) or _NAMING_FIELD.fullmatch(str(name))
        for name, value in marked.items()
    )
    is_flat = only_names and all(type(value) in _SCALARS or type(value) is str for value in marked.values())
    return marked if is_flat and any(_NAMING_FIELD.fullmatch(str(name)) for name in marked) else _CUT


def without_notes(
    value: Any,
    is_private: NoteTest = is_note,
    *,
    within: Container[str] | None = None,
    stand_in: Callable[[Any], Any] = _cut_out,
) -> Any:
    """The value with each note in it cut out, JSON in strings included. It is the same object if it has none.

    A note in a list is left out, and one elsewhere becomes None, unless something is to `stand_in` for it.
    With `within`, only fields of those names are looked into.
    """
    kept = _Cutter(is_private, within, stand_in).cut(value)
    return None if kept is _CUT else kept


@dataclass(slots=True)
class _Cutter:
    """A class, since functions that call themselves from a closure would leave a cycle behind for each message."""

    is_private: NoteTest
    within: Container[str] | None
    stand_in: Callable[[Any], Any]

    def cut(self, value: Any) -> Any:
        if type(value) in _SCALARS:
            return value
        if isinstance(value, str):
            return self._cut_from_json(value) if value.lstrip()[:1] in ("{", "[") else value
        if isinstance(value, (list, tuple)):
            if _SCALARS.issuperset(map(type, value)):
                return value
            items = list(map(self.cut, value))
            return value if all(map(is_, items, value)) else [item for item in items if item is not _CUT]
        if not isinstance(value, (dict, Mapping)):
            return value
        if self.is_private(value):
            return self.stand_in(value)
        changed = {}
        for name, item in value.items():
            if self.within is None or name in self.within:
                kept = self.stand_in(item) if holds_notes(name, item) else self.cut(item)
                if kept is not item:
                    changed[name] = None if kept is _CUT else kept
        return {**value, **changed} if changed else value

    def _cut_from_json(self, text: str) -> Any:
        try:
            decoded = json.loads(text)
        except (ValueError, RecursionError):
            return text
        kept = self.cut(decoded)
        return text if kept is decoded else kept if kept is _CUT else msgspec.json.encode(kept).decode()
