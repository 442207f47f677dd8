"""A table of chips for the lab to fill in."""

import io
from collections.abc import Mapping
from typing import Any

from pitwatch.chips.headings import NUMBERS, TEXTS
from pitwatch.records import Role
from pitwatch.store import Database, chips

_COLUMNS = ["chip", "role", *NUMBERS, *(name for name in TEXTS if name not in ("chip", "series", "role"))]
_EMPTY_ROWS = 200


def template_of(db: Database) -> bytes:
    """The workbook for the chips that are photographed or awaited."""
    known = sorted([*chips.newest_first(db), *chips.awaited(db)], key=lambda chip: chip.name)
    # The scale is left empty, which keeps each burst's own.
    return template_xlsx({chip.name: {**chip.details, "um_per_px": None} for chip in known})


def template_xlsx(details_by_chip: Mapping[str, Mapping[str, Any]]) -> bytes:
    """A workbook with every column and a row for each chip. It holds their details, as an empty cell would clear one.

    Unlike CSV, a workbook opens alike whatever the PC's decimal mark.
    """
    import openpyxl  # slow to load
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "Chips", "B2"
    for column, name in enumerate(_COLUMNS, 1):
        sheet.cell(1, column, name).font = Font(bold=True)
        sheet.column_dimensions[get_column_letter(column)].width = 30 if name in ("chip", "note") else len(name) + 8
        for row, (chip, details) in enumerate(details_by_chip.items(), 2):
            value = chip if name == "chip" else details.get(name)
            if isinstance(value, str):  # marked as text, so that it is never taken for a formula
                sheet.cell(row, column, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value)).data_type = "s"
            else:
                sheet.cell(row, column, value)
    roles = DataValidation("list", f'"{",".join(Role)}"', allow_blank=True)
    roles.add(f"B2:B{len(details_by_chip) + _EMPTY_ROWS}")
    sheet.add_data_validation(roles)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()
