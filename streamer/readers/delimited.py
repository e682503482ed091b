"""CSV and its relatives. The separator is the one under which a row reads as a header."""

import csv
import re
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from streamer.errors import StreamerError
from streamer.readers.chunk import Chunk
from streamer.readers.header import ROWS_TO_SEARCH, Header, find_header
from streamer.readers.settings import Settings
from streamer.readers.source import Source
from streamer.readers.table import Row, read_table

_SEPARATORS = ",\t;|，"
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_LONGEST_HEADER = 2**16
_REREADINGS = 8  # Of the whole file, after stray quotes. With no limit, time could grow as its square.
_STRAY_QUOTE = 'a quote is not closed: put quotes round the whole text, and write a quote inside it as ""'


class _Dialect(NamedTuple):
    separator: str
    padded: bool


def has_header(start: str, settings: Settings) -> bool:
    return not _find_header(start.splitlines(), settings)[0].missing


def read_delimited(source: Source) -> Iterator[Chunk]:
    csv.field_size_limit(min(sys.maxsize, 2**31 - 1))  # The limit on a record is checked later, as for any other.
    lines = _LINE.findall(source.text())
    header, dialect = _find_header(lines, source.settings)
    return read_table(header, _rows(lines, header, dialect, source), source)


def _find_header(lines: Sequence[str], settings: Settings) -> tuple[Header, _Dialect]:
    start = [line[:_LONGEST_HEADER] for line in lines[:ROWS_TO_SEARCH]]
    found = []
    for separator in _SEPARATORS:
        rows = (next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in start)
        header = find_header(rows, settings)
        found.append((header, _Dialect(separator, any(f"{separator} " in line for line in start[header.row :][:1]))))
    return max(found, key=lambda candidate: candidate[0].fit)


def _rows(lines: Sequence[str], header: Header, dialect: _Dialect, source: Source) -> Iterator[Row]:
    """A row with a stray quote costs its own line only: reading starts again on the next."""
    done, reread = header.row + 1, 0
    while done < len(lines):
        start = done
        rest = map(lines.__getitem__, range(start, len(lines)))
        reader = csv.reader(rest, delimiter=dialect.separator, skipinitialspace=dialect.padded, strict=True)
        try:
            for cells in reader:
                yield done + 1, cells
                done = start + reader.line_num
        except csv.Error:
            reread += start + reader.line_num - done
            if reread > _REREADINGS * len(lines):
                raise StreamerError(f"{source.name}:{done + 1}: {_STRAY_QUOTE}") from None
            yield done + 1, _as_typed(lines[done], len(header.names), dialect)
            done += 1


def _as_typed(line: str, width: int, dialect: _Dialect) -> list[str] | str:
    """A line whose quotes are part of its text, as in `"Blue" please`. Tab-separated files often quote nothing."""
    if line.count('"') % 2 == 0 and dialect.padded:  # Spaces after a closing quote are only padding.
        cells = next(csv.reader([line], delimiter=dialect.separator, skipinitialspace=True))
    else:
        cells = line.removesuffix("\n").split(dialect.separator)
    return cells if len(cells) == width and (dialect.separator == "\t" or line.count('"') % 2 == 0) else _STRAY_QUOTE
