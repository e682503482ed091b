"""A table's rows, from a text file or a sheet, as messages."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from streamer.core.booleans import is_no, is_yes
from streamer.core.errors import StreamerError
from streamer.files import table_form
from streamer.files.read.chunk import Chunk
from streamer.files.read.conversations import Conversations
from streamer.files.read.entry import Entry, Step
from streamer.files.read.export import Finisher
from streamer.files.read.header import Header
from streamer.files.read.input_file import InputFile
from streamer.files.read.json_form import taken_for
from streamer.files.read.replies import Replies
from streamer.files.read.skips import Skips
from streamer.files.read.table_ids import mend_ids
from streamer.files.read.table_labels import LABEL_COLUMNS, LabelReader
from streamer.files.read.time_column import TimeColumns, find_time, unused_time
from streamer.files.read.zones import zone_in
from streamer.mappings.functions import from_json, pair
from streamer.mappings.mapping import NO_TEXT
from streamer.mappings.names import ID_FIELDS
from streamer.mappings.speakers import Speakers
from streamer.mappings.usual import ROLES_BY_FLAG, guessed_reply_column, kind_to_skip
from streamer.processing.note_marks import NoteTest, column_test, is_note_flag, says_note, says_private
from streamer.processing.private_notes import PRIVATE_NOTE


class TypedCells(list[str]):
    """A row from a file that has types: its cells as text, and their `values`."""

    def __init__(self, cells: Iterable[str], values: Sequence[Any]) -> None:
        super().__init__(cells)
        self.values = values


# A line's number, and its cells or else why it has none.
Row = tuple[int, list[str] | str]

_SAMPLE_ROWS = 200
_COPIED = ("conversation_id", "message_id", "speaker", "role", "timestamp", "reply_to")
_NOT_DELIVERED = ("failed", "undelivered", "canceled", "scheduled")  # As in a log of text messages.
_WHOLE_NUMBER = re.compile(r"(\d{1,15})([.,]0+)?")
_is_time_of_day = re.compile(r"\D{0,4}\d\d?(:|\.\d\d(?!\.\d{4}))").match


def read_table(
    header: Header, rows: Iterable[Row], source: InputFile, sheet: str = "", unit: str = ""
) -> Iterator[Chunk]:
    """`rows` are those below the header."""
    place, rows = source.name + sheet, iter(rows)
    header.check(place)
    first = list(islice(rows, _SAMPLE_ROWS))
    reader = _RowReader(_with_time(header, first, source, place), source)
    names = {purpose: header.names[index] for purpose, index in reader.columns.items()}
    source.notices.explain(place, taken_for(names))
    replies = Replies(None if "reply_to" in source.settings.changes.fields else guessed_reply_column(names))
    steps: list[Step] = [reader.labels] if reader.labels else []
    if lacks_conversations := "conversation_id" not in names and reader.recipient is None:
        steps.append(Conversations(replies, [name for name, _ in reader.others], source, sheet))
    entries = (entry for line, cells in chain(first, rows) if (entry := reader.entry(line, cells)))
    finisher = Finisher(source, place, unit, respell=True, zone=zone_in(names.get("timestamp", "")))
    return finisher.export(entries, replies if lacks_conversations or "reply_to" in names else None, steps)


def _with_time(header: Header, sample: Sequence[Row], source: InputFile, place: str) -> Header:
    """The cells show which column has the time, where the names do not."""
    if "timestamp" in source.settings.changes.fields:
        return header
    columns = {purpose: index for purpose, index in header.columns.items() if purpose not in ("timestamp", "date")}
    outputs = table_form.OUTPUT_COLUMNS if table_form.is_annotated(header.names) else ()
    rows = [cells for _, cells in sample if not isinstance(cells, str)]
    free = {
        name: [cells[index] for cells in rows if index < len(cells)]
        for index, name in enumerate(header.names)
        if name and index not in columns.values() and name not in outputs
    }
    named = (header.names[header.columns[key]] if key in header.columns else None for key in ("timestamp", "date"))
    found = find_time(free, TimeColumns(*named))
    if found.unused:
        source.notices.warn(unused_time(place, found.unused))
    times = {"timestamp": found.timestamp, "date": found.date}
    return header._replace(columns=columns | {key: header.names.index(name) for key, name in times.items() if name})


class _RowReader:
    def __init__(self, header: Header, source: InputFile) -> None:
        self._names = header.names
        self.columns = columns = dict(header.columns)
        index_of = _index_by_name(header.names)
        self._version = index_of.get(table_form.VERSION_COLUMN)
        self._continued = table_form.continuations(index_of) if self._version is not None else []
        if table_form.is_annotated(index_of):  # The model's own columns are not the platform's, nor the user's.
            outputs = {index_of.pop(name) for name in table_form.OUTPUT_COLUMNS if name in index_of}
            self.columns = columns = {purpose: index for purpose, index in columns.items() if index not in outputs}
        has_pairs = "conversation_id" not in columns and "speaker" in columns and not source.settings.one_chat
        self.recipient = columns.get("recipient") if has_pairs else None
        if self.recipient is None:
            columns.pop("recipient", None)
        copied_too = {columns[purpose] for purpose in ("kind", "recipient", *ROLES_BY_FLAG) if purpose in columns}
        used = {*columns.values(), *(index for _, index in self._continued)} - copied_too
        reserved = (*columns, "annotation", "conversation_id", "timestamp")
        self.others = [
            (f"{name} (column)" if name in reserved and index not in copied_too else name, index)
            for name, index in index_of.items()
            if index not in used and not is_note_flag(name)
        ]
        self._copied = [(field, columns[field]) for field in _COPIED if field in columns]
        self._text, self._ignored = columns["text"], source.counts.ignored
        self._role_flags = [(columns[purpose], roles) for purpose, roles in ROLES_BY_FLAG.items() if purpose in columns]
        has_statuses = self.recipient is not None and "role" in columns
        self._status = next(
            (i for i, name in enumerate(header.names) if has_statuses and name.lower() == "status"), None
        )
        self._kinds = [columns[purpose] for purpose in ("kind", "role") if purpose in columns]
        self._note_tests: dict[int, NoteTest] = dict.fromkeys(self._kinds, says_note)
        self._note_tests |= {
            index: test
            for index, name in enumerate(header.names)
            if (test := column_test(name, header.names[self._text]))
        }
        if "private" in columns:
            self._note_tests[columns["private"]] = says_private
        self._last_note_column = max(self._note_tests, default=-1)
        self._skips = Skips(source.settings.changes.skip)
        self._speakers = Speakers(source.settings.changes.roles)
        self._has_rare_columns = not columns.keys().isdisjoint(("date", "attachments", "closed", "sequence"))
        self.labels = None if columns.keys().isdisjoint(LABEL_COLUMNS) else LabelReader(columns, source.counts)

    def entry(self, line: int, cells: list[str] | str) -> Entry | None:
        """None for a row that is empty or repeats the header."""
        if isinstance(cells, str):
            return Entry(line, {}, fault=cells)
        width, fault = len(self._names), None
        if len(cells) < width:
            if len(cells) <= self._text:
                fault = "the row ends before its text: put quotes round a text that has line breaks"
            elif len(cells) <= self._last_note_column:
                fault = (
                    f"the row ends before its {self._names[self._last_note_column]} cell, so it could be part of a"
                    " private note: put quotes round a text that has line breaks, and give every row all its cells"
                )
            cells = cells + [""] * (width - len(cells))
        elif len(cells) > width and "".join(cells[width:]).strip():
            fault = f"the row has {len(cells)} cells and the header {width}: put quotes round a text with a separator"
        text = cells[self._text].strip()
        if not text and not "".join(cells).strip():
            return None
        if text == self._names[self._text] and [cell.strip().lstrip("\ufeff") for cell in cells] == self._names:
            return None
        if self._version is not None:
            cells = self._as_written(cells)
        fields: dict[str, Any] = {}
        for field, index in self._copied:
            if value := cells[index].strip():
                fields[field] = value
        entry = Entry(line, fields, fault=fault)
        mend_ids(entry, self._ignored)
        fields["text"] = cells[self._text]
        if self.recipient is not None:
            fields["conversation_id"] = pair(fields.get("speaker"), cells[self.recipient].strip())
        for index, (if_true, if_false) in self._role_flags:
            if "role" not in fields and (is_yes(cells[index]) or is_no(cells[index])):
                fields["role"] = if_true if is_yes(cells[index]) else if_false
        if self._has_rare_columns:
            self._read_rare_columns(cells, entry)
        if not entry.fault:
            is_empty = not (text or "attachments" in fields or "closed" in fields or self._version is not None)
            entry.skip = self._reason_to_skip(cells) or (NO_TEXT if is_empty else None)
        values: Sequence[Any] = cells
        if isinstance(cells, TypedCells):
            values = cells.values
            fields |= {field: values[i] for field, i in self._copied if type(values[i]) is int and field in ID_FIELDS}
        for name, index in self.others:
            if cells[index]:
                fields[name] = values[index]
        self._speakers.assign(fields)
        if self.labels:
            self.labels.read(cells, fields)
        return entry

    def _as_written(self, cells: list[str]) -> list[str]:
        """Undo what we did to fit a table of our own into a spreadsheet."""
        version = cells[self._version or 0].strip()
        if version.isdecimal() and version != str(table_form.VERSION):
            raise StreamerError(f"the table has version {version}; this release reads version {table_form.VERSION}")
        cells = list(map(table_form.unescape, cells))
        for first, later in self._continued:
            cells[first] += cells[later]
        return cells

    def _read_rare_columns(self, cells: Sequence[str], entry: Entry) -> None:
        fields, columns = entry.fields, self.columns
        day, attachments, closed, sequence = (
            cells[columns[purpose]].strip() if purpose in columns else ""
            for purpose in ("date", "attachments", "closed", "sequence")
        )
        if day and _is_time_of_day(fields.get("timestamp", "0:00")):
            fields["timestamp"] = f"{day} {fields.get('timestamp', '')}".strip()
        if attachments and not is_no(attachments):
            fields["attachments"] = from_json(attachments) or [attachments]
        if is_yes(closed):
            fields["closed"] = True
        if number := _WHOLE_NUMBER.fullmatch(sequence):
            entry.sequence = int(number[1])
            if self.labels:
                fields["annotation"] = {"position": entry.sequence}

    def _reason_to_skip(self, cells: Sequence[str]) -> str | None:
        for index, marks_a_note in self._note_tests.items():
            if marks_a_note(cells[index]):
                return PRIVATE_NOTE
        for index in self._kinds:
            if reason := kind_to_skip(cells[index]):
                return reason
        if self._status is not None and cells[self._status].strip().lower() in _NOT_DELIVERED:
            return "not delivered"
        return self._skips.reason(dict(zip(self._names, cells, strict=False))) if self._skips.tests else None


def _index_by_name(names: Sequence[str]) -> dict[str, int]:
    """A name that repeats gets its column's number."""
    found: dict[str, int] = {}
    for index, name in enumerate(names):
        if name:
            found[f"{name} (column {index + 1})" if name in found else name] = index
    return found
