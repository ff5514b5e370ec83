"""The rows of a spreadsheet, as the text that a CSV export would hold."""

import os
from collections.abc import Collection, Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from tprd_cli.errors import InputError
from tprd_cli.notes import note
from tprd_cli.reading.cells import canonical, quoted
from tprd_cli.reading.layout import Row

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def sheet_rows(path: str | os.PathLike[str], expected: Collection[str]) -> Iterator[Row]:
    """The first visible sheet with the `expected` names and with numbers, under its row numbers."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with Path(path).open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        visible = [s for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = (workbook.get_sheet_by_name(s.name, load_merged_cells=True) for s in visible)
        filled = [sheet for sheet in sheets if sheet.height]
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook ({error}).") from None
    sheet = max(filled, key=lambda sheet: _merit(sheet, expected), default=None)
    if sheet is None or sheet.start is None:
        return
    if len(filled) > 1:
        note(f"Of the sheets in {path}, only {quoted(sheet.name)} was read.")
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:  # A cell merged downwards holds for all its rows.
            row[left : left + 1] = rows[top][left : left + 1]
    for line, cells in enumerate(rows, start=1):
        yield line, [_text(cell) for cell in cells[sheet.start[1] :]]


def _merit(sheet: Any, expected: Collection[str]) -> tuple[int, bool]:
    cells = [cell for row in sheet.to_python(nrows=30) for cell in row]
    names = {canonical(cell) for cell in cells if isinstance(cell, str)}
    has_numbers = sum(isinstance(cell, int | float) for cell in cells) > 1
    return len(names & set(map(canonical, expected))), has_numbers


def _text(cell: object) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
