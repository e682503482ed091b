"""Annotated events as a table: CSV, TSV or a workbook."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import BinaryIO, NamedTuple

from streamer.core.annotation import by_field
from streamer.files import table_form
from streamer.files.write.columns import (
    ANNOTATION_COLUMNS,
    Columns,
    as_texts,
    check_width,
    filled,
    in_blocks,
    own_columns,
    spooled,
)
from streamer.processing.outcomes import Accepted

Cell = str | int | float | None


class Table(NamedTuple):
    columns: list[str]
    rows: Iterator[Sequence[Cell]]
    longest: dict[str, int]  # In characters, for each column of text.


def write_delimited(batches: Iterable[list[Accepted]], file: BinaryIO, separator: str) -> None:
    with as_table(batches, escape=True) as table:
        text = io.TextIOWrapper(file, "utf-8-sig", newline="")  # Without the mark, Excel garbles Chinese.
        writer = csv.writer(text, delimiter=separator)
        writer.writerow(map(table_form.escape, table.columns))
        writer.writerows(table.rows)
        text.detach()


@contextmanager
def as_table(batches: Iterable[list[Accepted]], *, escape: bool) -> Iterator[Table]:
    """`escape` is for a file whose cells have no type, where a spreadsheet would take some texts for formulas."""
    longest: dict[str, int] = {}

    def own_names() -> list[str]:
        return [name for name in longest if name not in ANNOTATION_COLUMNS]

    def block(messages: list[Accepted]) -> Columns:
        texts, figures = _cells(messages)
        for name, cells in texts.items():
            longest[name] = max(longest.get(name, 0), max(map(len, filter(None, cells)), default=0))
        check_width(own_names())
        return figures | ({name: _escaped(name, cells) for name, cells in texts.items()} if escape else texts)

    with spooled(map(block, in_blocks(batches)), Columns) as blocks:
        ours = (*table_form.FIRST_COLUMNS, *table_form.OUTPUT_COLUMNS[:2])
        columns = [*ours, *(name for name in own_names() if name not in ours), *table_form.OUTPUT_COLUMNS[2:]]
        yield Table(columns, _rows(blocks, columns), longest)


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


def _rows(blocks: Iterable[Columns], names: list[str]) -> Iterator[Sequence[Cell]]:
    for block in blocks:
        yield from zip(*filled(block, names, len(block["position"])), strict=True)


def _escaped(name: str, cells: list[str | None]) -> list[str | None]:
    is_id = name.endswith("_id") or name == "reply_to"
    return [
        cell if not cell or cell[0].isalnum() or (is_id and _is_negative_number(cell)) else table_form.escape(cell)
        for cell in cells
    ]


def _is_negative_number(cell: str) -> bool:
    return cell.startswith("-") and cell[1:].isdecimal()
