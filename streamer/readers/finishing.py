"""The last steps of every reader but that of our own log: dates, order, label positions, counts and chunks."""

from collections.abc import Iterator
from typing import Any

import msgspec

from streamer.codec import TOO_DEEP
from streamer.errors import InvalidEvent
from streamer.readers.chunk import Chunk
from streamer.readers.dates import Dates
from streamer.readers.entry import Entry
from streamer.readers.ordering import each_record_in_order, in_order
from streamer.readers.source import Source

_CHUNK_RECORDS = 1024


class Finisher:
    """Takes a `whole` export at once and sorts it, or a log piece by piece."""

    def __init__(self, source: Source, name: str | None = None, unit: str = "") -> None:
        self._source, self._name, self._unit = source, name or source.name, unit
        self._dates = Dates(source.settings.date_order, self.place)

    def place(self, line: int) -> str:
        return f"{self._name}:{self._unit}{line}"

    def reject(self, line: int, cause: object) -> None:
        self._source.tally.reject(self.place(line), cause)

    def chunks(
        self, entries: list[Entry], *, whole: bool = True, labelled: bool, respell: bool = False
    ) -> Iterator[Chunk]:
        """`labelled` says whether labels can occur. With `respell`, times that we could read are tidied too."""
        source = self._source
        self._dates.read(entries, respell)
        if labelled:
            source.positions.note(entries)
        is_log = source.is_log or not whole
        entries = each_record_in_order(entries) if is_log else in_order(entries)
        for start in range(0, len(entries), _CHUNK_RECORDS):
            chunk = Chunk(self._name, lines := list[int](), [], self._unit, is_log)
            for entry in entries[start : start + _CHUNK_RECORDS]:
                try:
                    if labelled and not (entry.skip or entry.fault):
                        source.positions.renumber(entry)
                    if entry.skip:
                        source.tally.skipped[entry.skip] += 1
                    elif entry.fault:
                        self.reject(entry.line, entry.fault)
                    else:
                        chunk.records.append(_encoded(entry.fields))
                        lines.append(entry.line)
                except InvalidEvent as error:
                    self.reject(entry.line, error)
            yield chunk


def _encoded(fields: dict[str, Any]) -> bytes:
    try:
        return msgspec.json.encode(fields)
    except RecursionError:
        raise InvalidEvent(TOO_DEEP) from None
