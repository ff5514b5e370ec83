"""What each column holds (numbers, dates, categories, identifiers), and its cells as floats."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tprd_cli.reading.cells import DATE, MISSING_LABELS, NUMBER, TRUTHS, canonical, is_missing
from tprd_cli.reading.dates import read_dates
from tprd_cli.reading.numbers import read_numbers
from tprd_cli.reading.table import Table

KINDS = ("number", "date", "category", "grade")
_SAMPLE = 2000  # cells that decide a column's kind


@dataclass(frozen=True)
class Column:
    """An input. A category's levels are in canonical form."""

    name: str
    kind: str = "number"
    levels: tuple[str, ...] = ()

    @property
    def width(self) -> int:
        """Array columns: a category has one for each level, and a spare for new levels."""
        return len(self.levels) + 1 if self.kind == "category" else 1

    def read(self, table: Table, column: int, advice: str = "") -> NDArray[np.float64]:
        """Numbers, days, or each label's place among the levels; NaN where a cell is missing."""
        if self.kind == "grade":
            return self._grades(table, column)
        if self.kind != "category":
            return (read_dates if self.kind == "date" else read_numbers)(table, column, advice)
        places = {None: np.nan} | {level: i for i, level in enumerate(self.levels)}
        for word, digit in TRUTHS.items():  # Either spelling stands for the one that is known.
            if (place := places.get(word, places.get(digit))) is not None:
                places = {word: place, digit: place} | places
        return np.array([places.get(x, len(self.levels)) for x in labels(table, column)], float)

    def _grades(self, table: Table, column: int) -> NDArray[np.float64]:
        """The levels count as 1, 2, 3 and so on, and may also be written that way."""
        grades = {level: str(grade) for grade, level in enumerate(self.levels, start=1)}
        cells = [grades.get(canonical(str(cell)), str(cell)) for cell in table.columns[column]]
        only = replace(table, names=[self.name], columns=[np.array(cells, dtype=object)])
        return read_numbers(only, 0)

    def extended(self, table: Table, column: int) -> "Column":
        """With the labels of this table among its levels."""
        if self.kind != "category":
            return self
        levels = dict.fromkeys([*self.levels, *labels(table, column)])
        return replace(self, levels=tuple(level for level in levels if level is not None))


def labels(table: Table, column: int) -> list[str | None]:
    cells = table.columns[column].tolist()
    label = {cell: _label(str(cell)) for cell in set(cells)}
    return [label[cell] for cell in cells]


def kind_of(table: Table, column: int) -> str:
    """Numbers with a few stray words are still numbers, so that the words get reported."""
    cells = table.columns[column]
    if cells.dtype.kind == "f":
        return "number"
    if column in table.origin.categories:
        return "category"
    cells = cells[cells != ""]
    sample = Counter(cell.strip() for cell in cells[:: len(cells) // _SAMPLE + 1].tolist())
    present = [cell for cell in sample if not is_missing(cell)]
    for kind, pattern in (("number", NUMBER), ("date", DATE)):
        matching = list(filter(pattern.fullmatch, present))
        most_cells = 2 * sum(map(sample.__getitem__, matching)) >= sum(sample[c] for c in present)
        if most_cells or len(matching) > max(2, len(present) / 2):
            return kind
    return "category"


def is_identifier(column: Column, rows: int) -> bool:
    """Text that hardly repeats names rows; it says nothing about a new one."""
    return len(column.levels) == rows > 2 or len(column.levels) > max(20, rows / 2)


def _label(cell: str) -> str | None:
    # A data frame turns the label 3 into 3.0 as soon as its column has a gap.
    text = cell.strip()
    whole = text.removesuffix(".0")
    return None if text in MISSING_LABELS else canonical(whole if whole.isdigit() else text)
