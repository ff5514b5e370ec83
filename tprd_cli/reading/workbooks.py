"""The sheet of a workbook that holds the table, with its cells' own types."""

from collections.abc import Collection
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd
import python_calamine as calamine

from tprd_cli.errors import InputError
from tprd_cli.notes import note
from tprd_cli.reading.cells import canonical
from tprd_cli.wording import quoted

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SHOWN = calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible


def read_sheet(path: Path, expected: Collection[str]) -> pd.DataFrame:
    """The first visible sheet with the `expected` names and with numbers, under its row numbers."""
    merges = path.suffix.lower() != ".ods"  # Calamine cannot tell them there.
    try:
        with path.open("rb") as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
        names = [
            sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == _SHOWN
        ]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=merges) for name in names)
        filled = [sheet for sheet in sheets if sheet.height]
    except calamine.CalamineError as error:
        advice = "if it is text, as many instruments write, rename it to .txt"
        raise InputError(f"{path} cannot be read as a workbook ({error}); {advice}.") from None
    sheet = max(filled, key=lambda sheet: _merit(sheet, expected), default=None)
    if sheet is None or sheet.start is None:
        return pd.DataFrame()
    if len(filled) > 1:
        note(f"Of the sheets in {path}, only {quoted(sheet.name)} was read.")
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1]:  # A cell merged downwards holds for all its rows.
            row[left : left + 1] = rows[top][left : left + 1]
    columns = map(_past_midnight, list(zip(*rows, strict=True))[sheet.start[1] :])
    return pd.DataFrame(dict(enumerate(columns)), range(1, len(rows) + 1), dtype=object)


def _merit(sheet: Any, expected: Collection[str]) -> tuple[int, bool]:
    cells = [cell for row in sheet.to_python(nrows=30) for cell in row]
    names = {canonical(cell) for cell in cells if isinstance(cell, str)}
    has_numbers = sum(isinstance(cell, int | float) for cell in cells) > 1
    return len(names & set(map(canonical, expected))), has_numbers


def _past_midnight(cells: tuple[Any, ...]) -> list[Any]:
    """Times of day that pass 24:00 arrive as dates in 1900, where Excel starts to count."""
    is_clock = all(cell.year == 1900 for cell in cells if isinstance(cell, date))
    shift = date(1970, 1, 1) - date(1899, 12, 31)
    return [cell + shift if is_clock and isinstance(cell, date) else cell for cell in cells]
