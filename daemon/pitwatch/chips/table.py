"""Reading the lab's table of chips, from CSV or xlsx."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pydantic import ValidationError

from pitwatch.chips.headings import Column, TableDetails, Unit, columns_of, names_in, perhaps_meant, plain
from pitwatch.chips.sheets import MOST_BYTES, Rows, Sheet, TableError, read_sheets, text_of
from pitwatch.records import Role

__all__ = ["MOST_BYTES", "Entry", "TableError", "read_table"]

_ROWS_SEARCHED_FOR_HEADER = 200
_ROLES = {role.value: role for role in Role} | {
    "calibracion": Role.CALIBRATION,
    "disparo": Role.SHOT,
    "blanco": Role.BLANK,
}
_USUAL_DECIMAL_MARKS = {",": {"."}, ";": {","}}  # by delimiter
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}(?!\d)")  # 1.234 is a thousand times 1,234, or the other way about
_NUMBER = r"[+±]? ?(-?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?)"
_NOTHING = ("", "-", "–", "—", "n/a", "na")


@dataclass(frozen=True)
class Entry:
    row: int
    chip: str
    details: dict[str, Any]  # only the columns that the table has; um_per_px and role only where they are filled in


@dataclass(frozen=True)
class _Layout:
    columns: dict[int, Column]  # by position
    width: int  # up to the last heading
    decimal_marks: set[str]


def read_table(content: bytes) -> tuple[list[Entry], list[str]]:
    """The chips, and the headings of any columns that were passed over."""
    sheet, header_row = _find_table(read_sheets(content))
    if sheet.fault:
        raise TableError(sheet.fault)
    header = sheet.rows[header_row]
    headings = [plain(cell) for cell in header]
    rows = {
        number: cells
        for number, cells in sheet.rows.items()
        if number > header_row and not (text_of(cells[0]) == text_of(header[0]) and [*map(plain, cells)] == headings)
    }
    columns, passed_over = _understand(headings, header_row, rows)
    rows = {number: cells for number, cells in rows.items() if not _is_footer(cells, columns)}
    if not rows:
        raise TableError("The table has no chips below its header.")

    marks = _decimal_marks(rows, columns)
    width = max(position for position, cell in enumerate(header) if text_of(cell)) + 1
    layout = _Layout(columns, width, marks or _USUAL_DECIMAL_MARKS.get(sheet.delimiter or "", set()))
    if sheet.delimiter:
        _refuse_swallowed_rows(rows, layout, sheet.delimiter)
    if sheet.delimiter == ",":
        _refuse_split_decimals(rows, layout, len(header), uses_points="." in marks)
    return [_entry(number, cells, layout) for number, cells in rows.items()], passed_over


def _find_table(sheets: list[Sheet]) -> tuple[Sheet, int]:
    """The sheet with the header, and the header's row. A table of energies is preferred to other lists of chips."""
    for needed in ({"chip", "energy_mev"}, {"chip", "role"}, {"chip"}):
        tables = [(sheet, row) for sheet in sheets if (row := _header_row(sheet, needed))]
        if len(tables) > 1 and sheets[0].delimiter is None:
            raise TableError("Several sheets hold a table of chips. Save the one to import on its own.")
        if tables:
            return max(tables, key=lambda table: len(names_in(table[0].rows[table[1]])))
    raise TableError("No header row has a column named chip, beside others such as energy_mev or role.")


def _header_row(sheet: Sheet, needed: set[str]) -> int | None:
    for number, cells in islice(sheet.rows.items(), _ROWS_SEARCHED_FOR_HEADER):
        if len(cells) > 1 and names_in(cells) >= needed:
            return number
    return None


def _understand(headings: list[str], header_row: int, rows: Rows) -> tuple[dict[int, Column], list[str]]:
    """The columns that are read, and the headings of the others."""

    def texts_under(position: int) -> list[str]:
        return [text for cells in rows.values() if (text := text_of(_cell(cells, position)))]

    # A column of types may as well be of the plastic.
    not_roles = [
        heading in ("tipo", "type") and not any(plain(text) in _ROLES for text in texts_under(position))
        for position, heading in enumerate(headings)
    ]
    columns = columns_of(["" if other else each for each, other in zip(headings, not_roles, strict=True)], header_row)
    found = {column.name for column in columns.values()}
    others = {position: heading for position, heading in enumerate(headings) if heading and position not in columns}
    for position, heading in others.items():
        holds_numbers = any(re.fullmatch(rf"{_NUMBER} ?\D*", text) for text in texts_under(position))
        if not not_roles[position] and (meant := perhaps_meant(heading, found, holds_numbers)):
            raise TableError(f"Row {header_row}: there is no column {heading}. Is it {meant}? If not, rename it.")
    if found <= {"chip", "series"}:
        raise TableError(f"Row {header_row}: no column gives a detail of the chips, such as energy_mev or role.")
    return columns, list(others.values())


def _cell(cells: list[Any], position: int) -> Any:
    return cells[position] if position < len(cells) else None


def _is_footer(cells: list[Any], columns: dict[int, Column]) -> bool:
    """A row of totals, or a rule drawn in text."""
    texts = {column.name: text_of(_cell(cells, position)) for position, column in columns.items()}
    rule = not any(character.isalnum() for text in texts.values() for character in text)
    return rule or plain(texts["chip"]) in ("total", "totals", "totales")


def _decimal_marks(rows: Rows, columns: dict[int, Column]) -> set[str]:
    """The marks in those of the table's numbers that cannot be thousands."""
    numbers = [_cell(cells, position) for position, column in columns.items() if column.unit for cells in rows.values()]
    texts = [cell.strip() for cell in numbers if isinstance(cell, str)]
    return {mark for text in texts if not _THOUSANDS.match(text) for mark in re.findall("[.,]", text)}


def _refuse_swallowed_rows(rows: Rows, layout: _Layout, delimiter: str) -> None:
    """A quote left open is closed by the next one, and all the rows between become one cell."""
    for number, cells in rows.items():
        for position, cell in enumerate(cells):
            for line in cell.split("\n")[1:]:
                parts = line.replace('"', "").split(delimiter)
                entry = _entry_if_sound(parts[: layout.width], layout) if len(parts) > 1 else None
                if entry and (len(parts) > position or any(isinstance(each, float) for each in entry.details.values())):
                    raise TableError(f'Row {number} opens a quote (") that is not closed before the next chip.')


def _refuse_split_decimals(rows: Rows, layout: _Layout, header_cells: int, uses_points: bool) -> None:
    """Between commas, 1,6 is two cells. That shows as a row of the wrong length that makes sense with them joined."""
    shortest = min(map(len, rows.values()))
    for number, cells in sorted(rows.items(), key=lambda row: -len(row[1])):
        too_long = len(cells) > header_cells
        uneven = len(cells) > shortest or (len(cells) < header_cells and not uses_points)
        numbers = {position: text_of(_cell(cells, position)) for position, each in layout.columns.items() if each.unit}
        has_point = any("." in text for text in numbers.values())
        if not too_long and (has_point or not uneven):
            continue
        for position, whole in numbers.items():
            fraction = text_of(_cell(cells, position + 1))
            plainly_two = uses_points and not too_long and fraction.endswith("0")  # 1 MeV behind 10 µm
            if plainly_two or not (whole.isdigit() and fraction[:1].isdigit()):
                continue
            if _entry_if_sound([*cells[:position], f"{whole}.{fraction}", *cells[position + 2 :]], layout):
                raise TableError(
                    f"Row {number}{' has more cells than the header' if too_long else ''}: {whole},{fraction} could be "
                    f"one number or two cells. Write {whole}.{fraction} for one number. For two, give every row as "
                    "many commas as the header."
                )


def _entry_if_sound(cells: list[Any], layout: _Layout) -> Entry | None:
    try:
        return _entry(0, cells, layout)
    except TableError:
        return None


def _entry(number: int, cells: list[Any], layout: _Layout) -> Entry:
    if any(map(text_of, cells[layout.width :])):
        raise TableError(f"Row {number} has more cells than the header. With decimal commas, separate cells by ;")
    values: dict[str, Any] = {}
    for position, (name, unit) in layout.columns.items():
        cell, where = _cell(cells, position), f"Row {number}, {name}"
        values[name] = _number(cell, unit, layout.decimal_marks, where) if unit else text_of(cell) or None
    chip, series = (text_of(values.pop(name, None)).replace("\\", "/").strip("/") for name in ("chip", "series"))
    if not chip:
        raise TableError(f"Row {number}: the chip has no name.")
    if (role := text_of(values.pop("role", None))).casefold() not in _NOTHING:
        values["role"] = _ROLES.get(plain(role), role)
    if values.get("um_per_px") is None:  # the scale that was recorded with the frames stays
        values.pop("um_per_px", None)
    try:
        details = TableDetails(**values).model_dump(exclude_unset=True)
    except ValidationError as error:
        mistake = error.errors()[0]
        place = ", ".join([f"Row {number}", *map(str, mistake["loc"][:1])])
        raise TableError(f"{place}: {mistake['msg']}, not {mistake['input']!r}.") from error
    return Entry(number, f"{series}/{chip}" if series and "/" not in chip else chip, details)


def _number(cell: Any, unit: Unit, decimal_marks: set[str], where: str) -> float | None:
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return cell / unit.per_standard
    text = unicodedata.normalize("NFKC", text_of(cell)).casefold()
    if text in _NOTHING:
        return None
    match = re.fullmatch(rf"{_NUMBER} ?(?:{unit.in_cell})?", text)
    if not match:
        raise TableError(f"{where}: {text_of(cell)!r} is not a number in that column's unit.")
    # In a small unit such as keV, thousands are as likely as decimals, whatever the other numbers look like.
    if _THOUSANDS.fullmatch(match[1]) and (decimal_marks != {match[1][-4]} or unit.per_standard > 1):
        raise TableError(f"{where}: {match[1]!r} could be a decimal or thousands. Add a final 0 to a decimal.")
    return float(match[1].replace(",", ".")) / unit.per_standard
