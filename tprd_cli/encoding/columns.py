"""What each column holds (numbers, dates, categories, identifiers), and its cells as floats."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tprd_cli.reading.cells import MISSING_LABELS, TRUTHS, as_text, canonical, is_missing
from tprd_cli.reading.dates import is_date, read_dates
from tprd_cli.reading.numbers import is_number, read_numbers, values_of
from tprd_cli.reading.table import Table

KINDS = ("number", "date", "category", "grade", "group")
_SAMPLE = 2000  # cells that decide a column's kind


@dataclass(frozen=True)
class Column:
    """An input. A category's levels are in canonical form, unless it `keeps_case`."""

    name: str
    kind: str = "number"
    levels: tuple[str, ...] = ()
    keeps_case: bool = False
    keeps_na: bool = False  # "NA" is a label here, and no gap.
    is_optional: bool = False  # A row is used even if it has a gap here.
    spellings: tuple[str, ...] = ()  # of the levels, as the table has them

    @classmethod
    def of(cls, table: Table, column: int, *, is_category: bool = False) -> "Column":
        """What the cells show the column to be, unless the user says that it `is_category`."""
        name = table.names[column]
        if not is_category and (kind := kind_of(table, column)) != "category":
            return cls(name, kind)
        texts = {as_text(cell).strip() for cell in set(table.columns[column].tolist())}
        keeps_na = "NA" in texts and _na_fits_in(texts, table.missing, is_declared=is_category)
        return cls(name, "category", (), is_category, keeps_na).extended(table, column)

    def open_ended(self, missing: Collection[str]) -> "Column":
        """Without levels, for a stream to add them. "NA" may be one that is yet to come."""
        labels = set(self.spellings)
        keeps_na = bool(labels) and _na_fits_in(labels, missing, is_declared=self.keeps_case)
        return replace(self, levels=(), spellings=(), keeps_na=keeps_na)

    @property
    def width(self) -> int:
        """Array columns: a category has one for each level, and a spare for new levels.

        There may be many groups, so a group has the binary digits of its place.
        """
        if self.kind == "group":
            return max(len(self.levels).bit_length(), 2)
        return len(self.levels) + 1 if self.kind == "category" else 1

    @property
    def has_labels(self) -> bool:
        return self.kind in ("category", "group")

    def expand(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """From what `read` gives to its array columns. A gap fills all of them."""
        if not self.has_labels:
            return values[:, None]
        places, columns = values[:, None], np.arange(self.width)
        expanded = places // 2**columns % 2 if self.kind == "group" else places == columns
        return np.where(np.isnan(places), np.nan, expanded)

    def read(self, table: Table, column: int, advice: str = "") -> NDArray[np.float64]:
        """Numbers, days, or each label's place among the levels; NaN where a cell is missing."""
        if self.kind == "grade":
            return self._grades(table, column)
        if not self.has_labels:
            return (read_dates if self.kind == "date" else read_numbers)(table, column, advice)
        places = {None: np.nan} | {level: i for i, level in enumerate(self.levels)}
        for word, digit in TRUTHS.items():  # Either spelling stands for the one that is known.
            if (place := places.get(word, places.get(digit))) is not None:
                places = {word: place, digit: place} | places
        cells = table.columns[column].tolist()
        label = self.labels(table, cells)
        return np.array([places.get(label.get(cell), len(self.levels)) for cell in cells], float)

    def extended(self, table: Table, column: int) -> "Column":
        """With the labels of this table among its levels."""
        if not self.has_labels:
            return self
        labels = self.labels(table, table.columns[column].tolist()).values()
        return replace(self, levels=tuple(dict.fromkeys([*self.levels, *labels])))

    def labels(self, table: Table, cells: list[Any]) -> dict[Any, str]:
        """The level of each distinct cell that is no gap."""
        marks = {value for mark in table.missing for value in values_of(mark)[:1]}
        gaps = (MISSING_LABELS - {"NA"} if self.keeps_na else MISSING_LABELS).union(table.missing)
        texts = {cell: as_text(cell).strip() for cell in dict.fromkeys(cells)}
        return {
            cell: self._level(text)
            for cell, text in texts.items()
            if text not in gaps and not (marks and marks.intersection(values_of(text)))
        }

    def spelled(self, table: Table, column: int) -> "Column":
        """With one of the table's spellings for each level."""
        if self.kind != "category":
            return self
        labels = self.labels(table, table.columns[column].tolist())
        texts = sorted((as_text(cell).strip(), level) for cell, level in labels.items())
        spelling = {level: text for text, level in reversed(texts)}
        return replace(self, spellings=tuple(spelling[level] for level in self.levels))

    def _level(self, text: str) -> str:
        # A data frame turns the label 3 into 3.0 as soon as its column has a gap.
        text = whole if (whole := text.removesuffix(".0")).isdigit() else text
        return (
            " ".join(text.split())
            if self.keeps_case and text.lower() not in TRUTHS
            else canonical(text)
        )

    def _grades(self, table: Table, column: int) -> NDArray[np.float64]:
        """The levels count as 1, 2, 3 and so on, and may also be written that way."""
        grades = {level: grade for grade, level in enumerate(self.levels, start=1)}
        cells = table.frame.iloc[:, [column]].map(lambda c: grades.get(canonical(as_text(c)), c))
        return read_numbers(replace(table, frame=cells), 0)


def _na_fits_in(labels: set[str], missing: Collection[str], *, is_declared: bool) -> bool:
    """R writes NA for a gap, but among codes like EU and APAC it is one of them."""
    others = labels - MISSING_LABELS - set(missing)
    are_codes = all(len(text) > 1 and text.isalpha() and text.isupper() for text in others)
    return "NA" not in missing and (are_codes or (is_declared and not all(map(is_number, others))))


def kind_of(table: Table, column: int) -> str:
    """Numbers with a few stray words are still numbers, so that the words get reported."""
    cells, dtype = table.columns[column], table.dtypes[column]
    if not table.origin.is_in_memory and _are_compact_dates(table, cells):
        return "date"
    if dtype.kind != "O" or dtype == "category":
        return {"O": "category", "b": "category", "M": "date"}.get(dtype.kind, "number")
    cells = cells[cells != ""]
    sample = Counter(as_text(cell).strip() for cell in cells[:: len(cells) // _SAMPLE + 1])
    present = [cell for cell in sample if not is_missing(cell) and cell not in table.missing]
    for kind, matches in (("number", is_number), ("date", is_date)):
        matching = list(filter(matches, present))
        most_cells = 2 * sum(map(sample.__getitem__, matching)) >= sum(sample[c] for c in present)
        if most_cells or len(matching) > max(2, len(present) / 2):
            return kind
    return "category"


def _are_compact_dates(table: Table, cells: NDArray[Any]) -> bool:
    """20240131 and 202401 are also numbers, so it takes a whole column of such dates to tell."""
    texts = (as_text(cell) for cell in cells if not table.is_gap(cell))
    are_dates = (
        bool(re.fullmatch(r"(19|20)\d{4}(\d\d)?", text)) and is_date(text) for text in texts
    )
    return next(are_dates, False) and all(are_dates)


def is_identifier(column: Column, rows: int) -> bool:
    """Text that hardly repeats names rows; it says nothing about a new one."""
    return len(column.levels) == rows > 2 or len(column.levels) > max(20, rows / 2)


def read_errors(table: Table, column: int) -> NDArray[np.float64]:
    """Error bars; NaN where one is missing."""
    errors = read_numbers(table, column)
    for row in np.flatnonzero(errors < 0)[:1]:
        raise table.error(row, column, "is negative, but an error bar is a standard deviation.")
    return errors
