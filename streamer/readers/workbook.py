"""Spreadsheets. Each visible sheet that has a header is read as a table."""

import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time
from io import BytesIO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from streamer.errors import StreamerError
from streamer.readers.chunk import Chunk
from streamer.readers.header import find_header
from streamer.readers.source import Source
from streamer.readers.table import read_table

MAX_UNPACKED_BYTES = 2**31
MAX_CELLS = 50_000_000
_FIRST_ROUNDED = 1e15  # A spreadsheet keeps fifteen digits of a number.


def read_workbook(source: Source) -> Iterator[Chunk]:
    closest, any_table = None, False
    for title, rows in _sheets(source):
        header = find_header(rows, source.settings)
        if header.missing:
            source.tally.skipped["sheet with no header"] += 1
            closest = header if closest is None or header.fit > closest.fit else closest
        else:
            any_table = True
            yield from read_table(header, enumerate(rows[header.row + 1 :], header.row + 2), source, f"[{title}]")
    if closest and not any_table:
        closest.check(source.name)


def _sheets(source: Source) -> Iterator[tuple[str, list[list[str]]]]:
    file = BytesIO(b"".join(source.blocks))
    try:
        _check_size(file, source.name)
        workbook = CalamineWorkbook.from_filelike(file)
        for about in workbook.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
                if rows := _rows(_sheet(workbook, about.name), source.name):
                    yield about.name, rows
            elif about.typ == SheetTypeEnum.WorkSheet:
                source.tally.skipped["hidden sheet"] += 1
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise StreamerError(
            f"{source.name} is not a workbook that can be read ({error}): save it again as .xlsx with no password,"
            " or unpack it if it is an archive"
        ) from None


def _sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # In .ods.
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _check_size(file: BytesIO, name: str) -> None:
    if (
        zipfile.is_zipfile(file)
        and sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_UNPACKED_BYTES
    ):
        raise StreamerError(f"{name} unpacks to over the limit of {MAX_UNPACKED_BYTES:,} bytes: save it as CSV")
    file.seek(0)


def _rows(sheet: CalamineSheet, name: str) -> list[list[str]]:
    last_row, last_column = sheet.end or (0, 0)
    if (last_row + 1) * (last_column + 1) > MAX_CELLS:
        raise StreamerError(f"{name}[{sheet.name}] spans over {MAX_CELLS:,} cells: clear stray ones, or save it as CSV")
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [[cell if type(cell) is str else _text(cell) for cell in row] for row in cells]
    with suppress(MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:  # One id, merged down its conversation's rows.
            for row in rows[top + 1 : bottom + 1]:
                if left < len(row):
                    row[left] = rows[top][left]
    return rows


def _text(cell: object) -> str:
    if isinstance(cell, float) and abs(cell) >= _FIRST_ROUNDED:
        return f"{cell:.14E}"
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, CellError):
        return cell.value
    return cell.isoformat() if isinstance(cell, (date, time)) else str(cell)
