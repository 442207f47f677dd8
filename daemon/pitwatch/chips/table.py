"""Reading the lab's table of chips, from CSV or xlsx."""

import csv
import difflib
import io
import re
import unicodedata
from dataclasses import dataclass
from typing import Any

import charset_normalizer
from pydantic import ValidationError

from pitwatch.physics.specimen import ChipDetails

MOST_BYTES = 5_000_000
_MOST_ROWS, _MOST_COLUMNS = 20_000, 100
_UNITS = {
    "energy_mev": "mev",
    "absorber_al_um": "um|μm",
    "absorber_tolerance_um": "um|μm",
    "etch_hours": "h|hours",
    "etch_celsius": "[°o]? ?c",
    "etch_molarity": "m|n",
}
_COLUMNS = ("chip", "series", *ChipDetails.model_fields)
_ROLES = {"calibracion": "calibration", "disparo": "shot", "blanco": "blank"}
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # 1.234 is a thousand times 1,234, or the other way about

Rows = list[list[Any]]


class TableError(Exception):
    """Nothing was imported; the message names the row and the cause."""


@dataclass(frozen=True)
class Entry:
    row: int
    chip: str
    details: dict[str, Any]  # only the columns that the table has


def read_table(content: bytes) -> tuple[list[Entry], list[str]]:
    """The chips, and the headings of any columns that were passed over."""
    if len(content) > MOST_BYTES:
        raise TableError("The table is larger than the limit of 5 MB.")
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise TableError("This is an old .xls workbook. Save it as .xlsx or CSV.")
    readings = _sheets(content) if content.startswith(b"PK") else _splittings(content)
    tables = [(usual, rows, start) for usual, rows in readings if (start := _header_row(rows)) is not None]
    if not tables:
        raise TableError("No header row has the columns chip and energy_mev.")
    if len(tables) > 1:
        raise TableError("Several sheets hold a table of chips. Save the one to import on its own.")
    usual_mark, rows, start = tables[0]
    header = [_column_name(cell) for cell in rows[start]]
    ignored = _check_header(header, start + 1)
    while not header[-1]:
        header.pop()

    records = {}
    for number, cells in enumerate(rows[start + 1 :], start + 2):
        texts = [_text(cell) for cell in cells]
        if any(texts[len(header) :]):
            raise TableError(f"Row {number} has more cells than the header. With decimal commas, separate cells by ;")
        if any(texts) and [*map(_column_name, cells)][: len(header)] != header:
            padded = [*cells, *[None] * len(header)]
            records[number] = {name: cell for name, cell in zip(header, padded, strict=False) if name in _COLUMNS}
    records = {number: record for number, record in records.items() if not _is_footer(record)}
    if not records:
        raise TableError("The table has no chips below its header.")
    marks = {
        mark
        for record in records.values()
        for name in _UNITS.keys() & record.keys()
        if isinstance(record[name], str) and not _THOUSANDS.match(_text(record[name]))
        for mark in re.findall("[.,]", _text(record[name]))
    }
    return [_entry(number, record, marks or {usual_mark}) for number, record in records.items()], ignored


def _splittings(content: bytes) -> list[tuple[str, Rows]]:
    """The text split by each delimiter, with the decimal mark that goes with it. Only one will show the header."""
    text = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None:
        raise TableError("The file is neither a CSV table nor an xlsx workbook.")
    try:
        return [
            (mark, list(csv.reader(io.StringIO(str(text), newline=None), delimiter=delimiter, skipinitialspace=True)))
            for delimiter, mark in ((",", "."), (";", ","), ("\t", ""), ("|", ""))
        ]
    except csv.Error as error:
        raise TableError(f"The file is not a CSV table: {error}.") from error


def _sheets(content: bytes) -> list[tuple[str, Rows]]:
    import openpyxl  # slow to load

    try:
        results, formulas = (
            [
                [list(row) for row in sheet.iter_rows(1, _MOST_ROWS + 1, 1, _MOST_COLUMNS, values_only=True)]
                for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only).worksheets
            ]
            for data_only in (True, False)
        )
    except Exception as error:  # a damaged workbook can fail in many ways
        raise TableError(f"The workbook cannot be read: {error}.") from error
    if any(any(rows[_MOST_ROWS]) for rows in results if len(rows) > _MOST_ROWS):
        raise TableError(f"The workbook has more than the limit of {_MOST_ROWS} rows.")
    # A formula that was never calculated stays as text, and is refused rather than read as empty.
    return [
        (
            "",
            [
                [formula if value is None else value for value, formula in zip(*pair, strict=True)]
                for pair in zip(*sheet, strict=True)
            ],
        )
        for sheet in zip(results, formulas, strict=True)
    ]


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


def _column_name(cell: Any) -> str:
    plain = unicodedata.normalize("NFKD", _text(cell)).casefold().replace("μ", "u").encode("ascii", "ignore").decode()
    return "_".join(re.findall("[a-z0-9]+", plain))


def _header_row(rows: Rows) -> int | None:
    return next((i for i, row in enumerate(rows[:200]) if {"chip", "energy_mev"} <= {*map(_column_name, row)}), None)


def _is_footer(record: dict[str, Any]) -> bool:
    """A row of totals, or a rule drawn in text."""
    rule = not any(character.isalnum() for cell in record.values() for character in _text(cell))
    return rule or _column_name(record["chip"]) in ("total", "totals", "totales")


def _check_header(header: list[str], number: int) -> list[str]:
    """A misspelt column must not be passed over: a lost absorber would shift every energy."""
    for name in filter(None, header):
        if name in _COLUMNS and header.count(name) > 1:
            raise TableError(f"Row {number}: the column {name} appears twice.")
        missing = [column for column in _COLUMNS if column not in header]
        cutoff = 0.3 if name.startswith(("absorb", "etch", "alum")) else 0.75
        if name not in _COLUMNS and (meant := difflib.get_close_matches(name, missing, 1, cutoff)):
            raise TableError(f"Row {number}: there is no column {name}. Is it {meant[0]}?")
    return [name for name in header if name and name not in _COLUMNS]


def _entry(number: int, record: dict[str, Any], decimal_marks: set[str]) -> Entry:
    chip, series = (_text(record.pop(name, None)).replace("\\", "/").strip("/") for name in ("chip", "series"))
    if not chip:
        raise TableError(f"Row {number}: the chip has no name.")
    values: dict[str, Any] = {name: _text(cell) or None for name, cell in record.items()}
    for name in _UNITS.keys() & record.keys():
        values[name] = _number(record[name], _UNITS[name], decimal_marks, f"Row {number}, {name}")
    if role := _column_name(values.pop("role", None)):
        values["role"] = _ROLES.get(role, role)
    try:
        ChipDetails(**values)
    except ValidationError as error:
        mistake = error.errors()[0]
        raise TableError(f"Row {number}, {mistake['loc'][0]}: {mistake['msg']}, not {mistake['input']!r}.") from error
    return Entry(number, f"{series}/{chip}" if series and "/" not in chip else chip, values)


def _number(cell: Any, unit: str, decimal_marks: set[str], where: str) -> float | None:
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return float(cell)
    text = unicodedata.normalize("NFKC", _text(cell)).casefold()
    if text in ("", "-", "–", "—", "n/a", "na"):
        return None
    match = re.fullmatch(rf"[+±]? ?(-?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?) ?(?:{unit})?", text)
    if not match:
        raise TableError(f"{where}: {_text(cell)!r} is not a number in that column's unit.")
    if _THOUSANDS.fullmatch(match[1]) and decimal_marks != {match[1][-4]}:
        raise TableError(f"{where}: {match[1]!r} could be a decimal or thousands. Add a final 0 to a decimal.")
    return float(match[1].replace(",", "."))
