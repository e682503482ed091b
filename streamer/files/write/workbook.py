"""Annotated events as an Excel workbook, in which every text is a text cell."""

import math
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from itertools import chain, islice
from typing import Any, BinaryIO

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from streamer.files import table_form
from streamer.files.write.table import Cell, Table, as_table
from streamer.processing.outcomes import Accepted

SHEET_ROWS = 2**20 - 1  # Below the header.
_CELL_CHARS = 2**14 - 1  # A cell holds 32,767 UTF-16 units, and an emoji takes two.
_WIDTHS = {"text": 70, "act": 24, "conversation_id": 18, "timestamp": 22}


def write_workbook(batches: Iterable[list[Accepted]], file: BinaryIO) -> None:
    with as_table(batches, escape=False) as whole, tempfile.TemporaryDirectory() as folder:
        archive = _Detachable(file)
        workbook = Workbook(archive, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        columns, rows = _with_long_cells_split(whole)
        try:
            _write_sheet(workbook, columns, islice(rows, SHEET_ROWS))
            for first in rows:
                _write_sheet(workbook, columns, chain([first], islice(rows, SHEET_ROWS - 1)))
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            archive.detach()


class _Detachable:
    """After a failure XlsxWriter leaves its zip file open, and that writes its directory whenever it is collected."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def detach(self) -> None:
        self._file = BytesIO()


def _write_sheet(workbook: Any, columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    sheet = workbook.add_worksheet()
    as_text, heading = workbook.add_format({"num_format": "@"}), workbook.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for index, name in enumerate(columns):
        sheet.set_column(index, index, _WIDTHS.get(name, 12))
        _write_text(sheet, 0, index, name, heading)
    for number, row in enumerate(rows, 1):
        for index, cell in enumerate(row):
            if not isinstance(cell, str):
                if cell is not None:
                    sheet.write_number(number, index, cell)
            elif cell:
                _write_text(sheet, number, index, cell, as_text)


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if text.startswith("'"):  # A text cell needs no escape, but the reader would take this for one.
        text = table_form.escape(text)
    if text.startswith("<r>"):  # XlsxWriter would write it as markup.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)


def _with_long_cells_split(table: Table) -> tuple[list[str], Iterator[Sequence[Cell]]]:
    parts = [
        (index, part)
        for index, name in enumerate(table.columns)
        for part in range(1, math.ceil(table.longest.get(name, 0) / _CELL_CHARS))
    ]
    if not parts:
        return table.columns, table.rows

    def rows() -> Iterator[list[Cell]]:
        for row in table.rows:
            more = [str(row[index] or "")[part * _CELL_CHARS : (part + 1) * _CELL_CHARS] for index, part in parts]
            yield [*(cell[:_CELL_CHARS] if isinstance(cell, str) else cell for cell in row), *more]

    names = [table_form.continuation(table.columns[index], part + 1) for index, part in parts]
    return [*table.columns, *names], rows()
