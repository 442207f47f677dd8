"""The cells of a CSV file or an xlsx workbook."""

import csv
import io
import re
import zipfile
from dataclasses import dataclass
from typing import Any

import charset_normalizer

MOST_BYTES = 5_000_000
MOST_ROWS, _MOST_COLUMNS = 20_000, 100
_MOST_UNPACKED_BYTES = 20_000_000  # of a workbook's text and styles, which are loaded whole
_MOST_UNPACKED_SHEET_BYTES = 300_000_000
_END = "\0"  # a last line, which only an unclosed quote can draw into a cell

Rows = dict[int, list[Any]]  # those that are not empty, by their number in a spreadsheet


class TableError(Exception):
    """Nothing was imported; the message names the row and the cause."""


@dataclass(frozen=True)
class Sheet:
    rows: Rows
    delimiter: str | None = None  # None in a workbook
    fault: str | None = None  # why the rows stop short, which matters only if this sheet holds the table


def read_sheets(content: bytes) -> list[Sheet]:
    """Each sheet of a workbook, or a text split by each delimiter in turn."""
    if len(content) > MOST_BYTES:
        raise TableError("The table is larger than the limit of 5 MB.")
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise TableError("This is an old .xls workbook. Save it as .xlsx or CSV.")
    if content.startswith(b"PK\x03\x04"):
        try:
            return _workbook(content)
        except TableError:
            raise
        except Exception as error:  # a damaged workbook can fail in many ways
            raise TableError(f"The workbook cannot be read: {error}.") from error
    text = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None:
        raise TableError("The file is neither a CSV table nor an xlsx workbook.")
    return [_split(str(text), delimiter) for delimiter in ",;\t|"]


def text_of(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


def _split(text: str, delimiter: str) -> Sheet:
    lines = io.StringIO(f"{text}\n{_END}", newline=None)
    rows: Rows = {}
    number = 0
    try:
        for number, cells in enumerate(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1):
            if cells == [_END]:
                return Sheet(rows, delimiter)
            if len(rows) > MOST_ROWS:
                return Sheet(rows, delimiter, f"The table has more than the limit of {MOST_ROWS} rows.")
            if any(map(text_of, cells)):
                rows[number] = cells
    except csv.Error:  # a cell of over 100 kB
        number += 1
    return Sheet(rows, delimiter, f'Row {number} opens a quote (") that is never closed.')


def _workbook(content: bytes) -> list[Sheet]:
    import openpyxl  # slow to load

    parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
    in_sheets = sum(part.file_size for part in parts if "worksheets/" in part.filename)
    if (
        in_sheets > _MOST_UNPACKED_SHEET_BYTES
        or sum(part.file_size for part in parts) - in_sheets > _MOST_UNPACKED_BYTES
    ):
        raise TableError("The workbook is too large once unpacked. Save the table of chips on its own.")
    as_typed, as_calculated = (
        openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=calculated).worksheets
        for calculated in (False, True)
    )
    sheets = []
    for typed, calculated in zip(as_typed, as_calculated, strict=True):
        rows = _filled_rows(typed, MOST_ROWS + 1)
        # A formula that was never calculated stays as text, and is refused rather than read as empty.
        for number, results in _filled_rows(calculated, max(rows, default=1)).items():
            rows[number][: len(results)] = [
                formula if result is None else result for formula, result in zip(rows[number], results, strict=False)
            ]
        _fill_merged_cells(typed, rows)
        too_long = f"The workbook has more than the limit of {MOST_ROWS} rows." if MOST_ROWS + 1 in rows else None
        sheets.append(Sheet(rows, fault=too_long))
    return sheets


def _filled_rows(sheet: Any, last_row: int) -> Rows:
    """Formatting can run to a sheet's millionth row, so empty cells are never kept."""
    rows = {}
    for number, cells in enumerate(sheet.iter_rows(1, last_row, 1, _MOST_COLUMNS, values_only=True), 1):
        if cells.count(None) < len(cells) and (filled := [index for index, cell in enumerate(cells) if text_of(cell)]):
            rows[number] = list(cells[: filled[-1] + 1])
    return rows


def _fill_merged_cells(sheet: Any, rows: Rows) -> None:
    """A cell merged down over several rows holds for each. openpyxl tells of those only if it loads every cell."""
    from openpyxl.worksheet.cell_range import CellRange

    ending = b""  # merged ranges are listed after the cells
    with sheet._get_source() as source:
        while piece := source.read(1_000_000):
            ending = ending[-1_000_000:] + piece
    for reference in re.findall(rb'mergeCell ref="([A-Z0-9:]+)"', ending):
        merged = CellRange(reference.decode())
        if len(top := rows.get(merged.min_row, [])) >= merged.min_col:
            for number in rows.keys() & range(merged.min_row + 1, min(merged.max_row, MOST_ROWS) + 1):
                rows[number] += [None] * (merged.min_col - len(rows[number]))
                rows[number][merged.min_col - 1] = top[merged.min_col - 1]
