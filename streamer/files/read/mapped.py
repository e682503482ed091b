"""Decoded JSON records, through a mapping if they need one, to chunks."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from streamer.core.errors import REDELIVERY, InvalidEvent
from streamer.files.read.chunk import Chunk
from streamer.files.read.conversations import Conversations
from streamer.files.read.entry import Entry
from streamer.files.read.export import Finisher
from streamer.files.read.input_file import InputFile
from streamer.files.read.json_form import SAMPLE_RECORDS, free_columns
from streamer.files.read.replies import GuessedReplies, Replies, remember
from streamer.files.read.time_column import TimeColumns, find_time, unused_time
from streamer.files.read.zones import zone_in
from streamer.mappings.mapping import Mapping
from streamer.mappings.recognise import Form
from streamer.mappings.usual import guessed_reply_column, usual_columns

# A record's number or line, and its value or why it has none.
Records = Iterable[tuple[int, Any]]


def map_log(pieces: Iterable[Records], form: Form, source: InputFile) -> Iterator[Chunk]:
    """Lines keep their order, unless the spec says that such files are exports. A line's own messages are sorted."""
    if form.spec.export and not source.is_log:
        yield from map_export(chain.from_iterable(pieces), form, source)
        return
    reader, finisher = _RecordReader(form, source), _finisher(form, source)
    guessed = guessed_reply_column(form.keys)
    replies = GuessedReplies(guessed) if guessed else None
    for records in pieces:
        entries = list(reader.entries(records))
        if replies:
            replies.check(entries)
        yield from finisher.log(entries)


def map_export(records: Records, form: Form | None, source: InputFile, unit: str = "") -> Iterator[Chunk]:
    entries = _RecordReader(form, source).entries(records)
    replies = Replies(guessed_reply_column(form.keys) if form else None)
    steps = [Conversations(replies, list(form.spec.keep), source)] if form and form.lacks_conversations else []
    return _finisher(form, source, unit).export(entries if form else _with_times(entries, source), replies, steps)


def _finisher(form: Form | None, source: InputFile, unit: str = "") -> Finisher:
    return Finisher(source, source.name, unit, zone=zone_in(form.keys.get("timestamp", "")) if form else None)


class _RecordReader:
    def __init__(self, form: Form | None, source: InputFile) -> None:
        self._mapping, self._source = Mapping(form.spec) if form else None, source
        self._context = {"_export": source.export} if form and not form.spec.keep_all else {}
        self._published: OrderedDict[int, None] | None = OrderedDict() if form and form.spec.repeats else None

    def entries(self, records: Records) -> Iterator[Entry]:
        for line, record in records:
            try:
                yield from self._entries(line, record)
            except InvalidEvent as error:
                yield Entry(line, {}, fault=str(error))

    def _entries(self, line: int, record: Any) -> Iterator[Entry]:
        if not isinstance(record, dict):
            not_an_object = InvalidEvent(f"a record is an object with named fields, not {type(record).__name__}")
            raise record if isinstance(record, InvalidEvent) else not_an_object
        if not self._mapping:
            yield Entry(line, record)
            return
        for fields, skip in self._mapping.items(record | self._context, f"{self._source.path}:{line}"):
            entry = Entry(line, fields, skip)
            if isinstance(number := fields.get("sequence"), (int, float)) and abs(number) < 2**63:
                entry.sequence = number
            if self._published is not None and not skip and "message_id" in fields:
                key = hash((entry.conversation, str(fields["message_id"]), str(fields.get("text"))))
                entry.skip = REDELIVERY if key in self._published else None
                remember(self._published, key)
            yield entry


def _with_times(entries: Iterator[Entry], source: InputFile) -> Iterator[Entry]:
    """An array that is otherwise in our form may call its times something else, and it must still be sorted."""
    first = list(islice(entries, SAMPLE_RECORDS))
    columns = free_columns([entry.fields for entry in first])
    found = find_time(columns, TimeColumns(usual_columns(columns).get("timestamp")))
    name = None if found.date or not any(found.timestamp in entry.fields for entry in first) else found.timestamp
    if not name and (unused := found.timestamp or found.unused):
        source.notices.warn(unused_time(source.name, unused))
    for entry in chain(first, entries):
        if name in entry.fields:
            entry.fields.setdefault("timestamp", entry.fields[name])
        yield entry
