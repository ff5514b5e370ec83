"""A column as numbers. Text may have either decimal mark, thousands separators and a unit."""

import re
from collections import Counter
from contextlib import suppress
from numbers import Real

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.reading.cells import TRUTHS, as_text
from tprd_cli.reading.conventions import Notation, settle
from tprd_cli.reading.table import Table

_UNIT = re.compile("[%$€£¥]")
_EITHER = re.compile(r"-?[1-9]\d?\d?[.,]\d{3}")


def _pattern(point: str, group: str) -> re.Pattern[str]:
    sign, currency = "[-+−–]", "[$€£¥]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group} \xa0\u202f\u2009'’]\d{{3}})+)"
    fraction = rf"(?:{whole}[{point}]\d*|[{point}]\d+)"
    digits = rf"(?:{fraction}(?:[eEdD]{sign}?\d+)?|{whole}(?:[eE]{sign}?\d+)?)"  # D is Fortran's.
    return re.compile(rf"\s*(?:{sign}?{currency}?|{currency}{sign}){digits}\s?{_UNIT.pattern}?\s*")


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def is_number(cell: str) -> bool:
    return bool(_PATTERNS["."].fullmatch(cell) or _PATTERNS[","].fullmatch(cell))


def values_of(cell: str) -> list[float]:
    """What a cell means under each decimal mark that can read it."""
    return [_value(cell, mark) for mark, pattern in _PATTERNS.items() if pattern.fullmatch(cell)]


def read_numbers(table: Table, column: int, advice: str = "") -> Array:
    """NaN stands for a missing cell. Any other cell that is no number is an error."""
    values = plain_numbers(table, column)
    values = _parse(table, column, advice) if values is None else values
    marks = [value for mark in table.missing for value in values_of(mark)[:1]]
    is_gap = np.isinf(values) | np.isin(values, marks) if marks else np.isinf(values)
    return np.where(is_gap, np.nan, values)


def plain_numbers(table: Table, column: int) -> Array | None:
    """Nearly every column of numbers has types already, or is text that Python's float reads."""
    if table.columns[column].dtype.kind in "biuf":
        return table.columns[column].astype(float, copy=False)
    with suppress(TypeError, ValueError):
        text = "".join(cells := table.columns[column].tolist())
        has_point, has_comma = "." in text, "," in text
        if "_" in text or (has_point and has_comma) or not re.search(r"\d", text):
            return None  # Float would misread "1_2".
        cells = [cell.replace(",", ".") for cell in cells] if has_comma else cells
        try:
            values = np.fromiter(map(float, cells), float, len(cells))
        except ValueError:
            values = np.array(["nan" if cell in ("", "NA") else cell for cell in cells], float)
        # Its one mark may separate thousands.
        if not (has_point or has_comma) or (settle(table, column, _NUMBERS) == ",") == has_comma:
            return values
    return None


def _parse(table: Table, column: int, advice: str) -> Array:
    cells, mark = table.columns[column].tolist(), settle(table, column, _NUMBERS) or "."
    texts = [cell for cell in dict.fromkeys(cells) if isinstance(cell, str)]
    units = Counter(map(_unit, filter(is_number, texts[:1000])))
    unit = max(units, key=units.__getitem__, default="")

    def value(cell: object) -> float:
        if isinstance(cell, Real):
            return float(cell)
        text = as_text(cell)
        if _PATTERNS[mark].fullmatch(text) and _unit(text) == unit:
            return _value(text, mark)
        if table.is_gap(text) or text.strip().lower() in TRUTHS:
            return float(TRUTHS.get(text.strip().lower(), "nan"))
        problem = f"is not a number{' written like the others' * is_number(text)}."
        raise table.error(cells.index(cell), column, f"{problem} Fix the cell{advice}.")

    values = {cell: value(cell) for cell in dict.fromkeys(cells)}
    if unit == "%":
        first = next(filter(is_number, texts))
        table.explain(cells.index(first), column, f"{values[first]:g}")
    return np.array([values[cell] for cell in cells])


def _marks(cell: str) -> list[str]:
    if _EITHER.fullmatch(cell):  # The common case, told faster.
        return [".", ","]
    return [m for m in ".," if _PATTERNS[m].fullmatch(cell)] if "." in cell or "," in cell else []


def _guess_mark(table: Table, row: int, column: int, of_others: str | None) -> str:
    cell, separator = table.columns[column][row], table.origin.separator
    # Spreadsheets separate cells by semicolons where the comma is the decimal mark.
    mark = of_others or ("," if separator == ";" else ".")
    if separator == "," and "." in cell:  # There, a "2,4" elsewhere is more likely a list.
        mark = "."
    if not of_others and mark not in cell:
        whole, fraction = re.findall(r"\d+", cell)[:2]
        problem = f"could mean {whole}{fraction} or {whole}.{fraction}, and no other cell tells."
        advice = "Remove the thousands separators, or give this number a fourth decimal."
        raise table.error(row, column, f"{problem} {advice}")
    if mark not in cell or mark != (of_others or "."):
        other = ".,".replace(mark, "")
        table.explain(row, column, f"{_value(cell, mark):g}, not {_value(cell, other):g}")
    return mark


_NUMBERS = Notation(is_number, _marks, _guess_mark)


def _value(cell: str, mark: str) -> float:
    plain = cell.translate(str.maketrans(f"−–dD{mark}", "--ee.", ",.".replace(mark, "")))
    return float(re.sub(r"[^\d.eE+-]", "", plain)) / (100 if "%" in cell else 1)


def _unit(cell: str) -> str:
    return "".join(_UNIT.findall(cell))
