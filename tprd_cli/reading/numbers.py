"""A column of text as numbers, with either decimal mark."""

import math
import re
from collections import Counter
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from tprd_cli.notes import note
from tprd_cli.reading.cells import NUMBER, TRUTHS, is_missing, number_pattern
from tprd_cli.reading.conventions import Convention, cell_pattern
from tprd_cli.reading.table import Table

_PATTERNS = {"point": number_pattern("."), "comma": number_pattern(",")}
_EITHER = r"[^\w\n.,]{0,3}[1-9]\d{0,2}[.,]\d{3}(?:[^\w\n.,]{1,2})?"
_DECIMAL_MARK = Convention(
    "decimal mark",
    proof=cell_pattern(
        rf"(?=.*[.,])(?!{_EITHER}[^\S\n]*$)"
        rf"(?:(?P<point>{_PATTERNS['point']})|(?P<comma>{_PATTERNS['comma']}))"
    ),
    doubt=cell_pattern(_EITHER),
)
_UNIT = re.compile("[%$€£¥]")


def read_numbers(table: Table, column: int, advice: str = "") -> NDArray[np.float64]:
    """NaN stands for a missing cell. Any other cell that is no number is an error."""
    cells = table.columns[column]
    values = cells if cells.dtype.kind == "f" else _parse(table, column, advice)
    return np.where(np.isfinite(values), values, np.nan)


def _parse(table: Table, column: int, advice: str) -> NDArray[np.float64]:
    cells = table.columns[column].tolist()
    text = "".join(cells)
    mark = _decimal_mark(table, column) if "." in text or "," in text else "point"
    # Python's float reads nearly every cell; it must not see "1_2", or "1.234" meaning 1234.
    foreign = "_" if mark == "point" else "_."
    if not any(character in text for character in foreign):
        with suppress(ValueError):
            plain = cells if mark == "point" else [cell.replace(",", ".") for cell in cells]
            return np.array(plain, dtype=float)

    pattern = re.compile(_PATTERNS[mark])
    unit = _usual_unit(cells) if _UNIT.search(text) else ""
    values = {}
    for cell in dict.fromkeys(cells):
        if is_missing(cell):
            values[cell] = math.nan
        elif digit := TRUTHS.get(cell.strip().lower()):
            values[cell] = float(digit)
        elif pattern.fullmatch(cell.strip()) and _unit(cell) == unit:
            values[cell] = _value(cell, mark)
        else:
            like_the_rest = " written like the others" if NUMBER.fullmatch(cell.strip()) else ""
            problem = f"is not a number{like_the_rest}. Fix the cell{advice}."
            raise table.error(cells.index(cell), column, problem)
    numbers = np.array([values[cell] for cell in cells])
    if unit == "%" and ("percent", column) not in table.origin.conventions:
        table.origin.conventions["percent", column] = unit
        row = int(np.isnan(numbers).argmin())
        note(f"{table.cell(row, column)} is read as {numbers[row]:g}.")
    return numbers


def _decimal_mark(table: Table, column: int) -> str:
    if mark := _DECIMAL_MARK.settle(table, column):
        return mark
    row = _DECIMAL_MARK.doubtful_row(table.columns[column])
    if row is None:
        return "point"
    cell = table.columns[column][row].strip()
    whole, fraction = re.findall(r"\d+", cell)
    # Spreadsheets separate cells by semicolons where the comma is the decimal mark.
    mark = "comma" if table.origin.separator == ";" else "point"
    if mark != ("comma" if "," in cell else "point"):
        raise table.error(
            row,
            column,
            f"could mean {whole}{fraction} or {whole}.{fraction}, and no other cell tells. "
            "Remove the thousands separators, or give this number a fourth decimal.",
        )
    if mark == "comma":
        note(f"{table.cell(row, column)} is read as {whole}.{fraction}.")
    table.origin.conventions[_DECIMAL_MARK.name, column] = mark
    return mark


def _value(cell: str, mark: str) -> float:
    text = re.sub("[−–]", "-", cell)
    text = text.replace(".", "").replace(",", ".") if mark == "comma" else text
    sign = -1 if re.match(r"[^\d.]*-", text) else 1
    magnitude = float(re.sub(r"^\D*?(?=[\d.])|[^\d.eE+-]", "", text))
    return sign * magnitude / (100 if "%" in cell else 1)


def _unit(cell: str) -> str:
    return "".join(_UNIT.findall(cell))


def _usual_unit(cells: list[str]) -> str:
    return Counter(_unit(cell) for cell in cells if not is_missing(cell)).most_common(1)[0][0]
