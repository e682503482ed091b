"""Annotated events as a table: CSV, TSV or a workbook."""

import csv
import io
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import IO, Any, BinaryIO, NamedTuple

import msgspec

from streamer.core.annotation import by_field
from streamer.files import table_form
from streamer.files.write.columns import ANNOTATION_COLUMNS, Columns, as_texts, check_width, in_blocks, own_columns
from streamer.processing.outcomes import Accepted

Cell = str | int | float | None
_Fitting = Callable[[str, list[Any]], list[Any]]


class Table(NamedTuple):
    """`longest` gives the length of the longest text in each column."""

    columns: list[str]
    longest: dict[str, int]
    rows: Iterator[Sequence[Cell]]


def write_delimited(batches: Iterable[list[Accepted]], file: BinaryIO, separator: str) -> None:
    with as_table(batches, _escaped) as table:
        text = io.TextIOWrapper(file, "utf-8-sig", newline="")  # Without the mark, Excel garbles Chinese.
        writer = csv.writer(text, delimiter=separator)
        writer.writerow(map(table_form.escape, table.columns))
        writer.writerows(table.rows)
        text.detach()


@contextmanager
def as_table(batches: Iterable[list[Accepted]], fit: _Fitting = lambda _, texts: texts) -> Iterator[Table]:
    """Any event can bring a new field, so the rows wait in a temporary file until all the columns are known.

    `fit` is given the name and the cells of each column that may hold anyone's text.
    """
    longest: dict[str, int] = {}
    with tempfile.TemporaryFile() as spool:
        for messages in in_blocks(batches):
            texts, figures = _cells(messages)
            texts = {name: fit(name, cells) for name, cells in texts.items()}
            for name, cells in texts.items():
                longest[name] = max((longest.get(name, 0), *map(len, filter(None, cells))))
            check_width(longest.keys() - ANNOTATION_COLUMNS)
            spool.write(msgspec.json.encode(figures | texts) + b"\n")
        ours = (*table_form.FIRST_COLUMNS, *table_form.OUTPUT_COLUMNS[:2])
        columns = [*ours, *(name for name in longest if name not in (*ours, *ANNOTATION_COLUMNS))]
        columns += table_form.OUTPUT_COLUMNS[2:]
        yield Table(columns, longest, _rows(spool, columns))


def _cells(messages: list[Accepted]) -> tuple[Columns, Columns]:
    """The columns of text, and those that we fill with numbers and words of our own."""
    texts = {name: as_texts(values) for name, values in own_columns(messages).items()}
    figures = by_field([message.annotation for message in messages])
    texts |= {name: as_texts(figures.pop(name)) for name in ("act", "parent_id", "model")}
    texts["segments"] = [
        " ".join([f"{piece.start}-{piece.end}:{piece.act}" for piece in pieces]) for pieces in figures.pop("segments")
    ]
    for name in "answers", "open", "open_confidence":
        figures[name] = [" ".join(map(str, items)) if items else "" for items in figures[name]]
    figures["waiting_since"] = [
        time and datetime.fromtimestamp(time, UTC).isoformat() for time in figures["waiting_since"]
    ]
    figures[table_form.VERSION_COLUMN] = [table_form.VERSION] * len(messages)
    return texts, figures


def _rows(spool: IO[bytes], names: list[str]) -> Iterator[Sequence[Cell]]:
    spool.seek(0)
    for block in map(msgspec.json.decode, spool):
        nothing = [None] * len(block["position"])
        yield from zip(*(block.get(name, nothing) for name in names), strict=True)


def _escaped(name: str, cells: list[str | None]) -> list[str | None]:
    is_id = name.endswith("_id") or name == "reply_to"
    return [
        cell if not cell or cell[0].isalnum() or (is_id and _is_negative_number(cell)) else table_form.escape(cell)
        for cell in cells
    ]


def _is_negative_number(cell: str) -> bool:
    return cell.startswith("-") and cell[1:].isdecimal()
