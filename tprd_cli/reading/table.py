"""A data frame, with enough of its origin to name any cell in a message."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tprd_cli.errors import InputError
from tprd_cli.notes import note
from tprd_cli.reading.cells import COMMENT_MARKS, as_text, canonical, is_missing
from tprd_cli.wording import listed, quoted

MAX_COLUMNS = 1000
MAX_CELLS = 100_000_000


@dataclass
class Origin:
    """What all batches of one table share."""

    name: str
    has_header: bool = True
    is_in_memory: bool = False  # a frame or an array, which has rows but no lines
    is_live: bool = False  # a pipe that is learned while it is being written
    separator: str | None = None  # None where cells have types: workbooks, frames and arrays
    has_row_names: bool = False  # The header leaves the first column unnamed.
    reread: Callable[[], Iterable["Table"]] = tuple  # A pipe cannot be read again.
    conventions: dict[object, Any] = field(default_factory=dict)  # what `settle` has found
    explained: set[int] = field(default_factory=set)  # columns whose reading has had its note

    @property
    def row_word(self) -> str:
        return "row" if self.is_in_memory else "line"


@dataclass(frozen=True, eq=False)
class Table:
    """A whole table or one batch of it. The frame's index holds the line numbers."""

    origin: Origin
    frame: pd.DataFrame
    missing: Collection[str] = ()  # the user's own marks for a gap

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def names(self) -> list[str]:
        return self.frame.columns.tolist()

    @cached_property
    def columns(self) -> list[NDArray[Any]]:
        if all(dtype == np.float64 for dtype in self.dtypes):  # One call is much quicker than many.
            return list(self.frame.to_numpy().T)
        return [column.to_numpy() for _, column in self.frame.items()]

    @cached_property
    def dtypes(self) -> list[Any]:
        return self.frame.dtypes.tolist()

    @property
    def lines(self) -> NDArray[np.int64]:
        return self.frame.index.to_numpy()

    def take(self, rows: slice | NDArray[Any]) -> "Table":
        return replace(self, frame=self.frame.iloc[rows])

    def marking(self, missing: Collection[str]) -> "Table":
        return replace(self, missing=missing) if missing else self

    def index(self, name: str) -> int:
        """The column of that name. Without a header, "3" also means the third."""
        if name in self.names:
            return self.names.index(name)
        spellings = {canonical(name), *([] if self.origin.has_header else [f"column {name}"])}
        found = [j for j, known in enumerate(self.names) if canonical(known) in spellings]
        if len(found) != 1:
            problem = "more than one column like" if found else "no column"
            raise InputError(
                f"{self.origin.name} has {problem} {quoted(name)}; "
                f"its columns are {listed(map(quoted, self.names), 12)}."
            )
        return found[0]

    def is_gap(self, cell: object) -> bool:
        """Among numbers or dates. A "#" starts a spreadsheet's error, or a commented-out row."""
        text = as_text(cell).strip()
        return is_missing(text) or text in self.missing or text.startswith(COMMENT_MARKS)

    def cell(self, row: int, column: int) -> str:
        """A cell's place and content, as the subject of a sentence."""
        place = f"{self.origin.name}, {self.origin.row_word} {self.lines[row]}"
        cell = quoted(as_text(self.columns[column][row]))
        return f"{place}, column {quoted(self.names[column])}: {cell}"

    def explain(self, row: int, column: int, meaning: str) -> None:
        """Shows by one cell how a doubtful column is read, once for all batches."""
        if column not in self.origin.explained:
            self.origin.explained.add(column)
            note(f"{self.cell(row, column)} is read as {meaning}.")

    def error(self, row: int, column: int, problem: str) -> InputError:
        has_words_only = all(as_text(cell)[:1].isalpha() for cell in self.frame.iloc[row])
        if has_words_only and not self.origin.is_in_memory:
            problem += " If the table starts further down, give its --header-line."
        return InputError(f"{self.cell(row, column)} {problem}")


def concatenate(batches: Iterable[Table]) -> Table:
    parts = list(batches)
    return replace(parts[0], frame=pd.concat([part.frame for part in parts]))


def check_size(name: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{name} is past the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells, where "
            f"each category counts as a column: {rows:,} rows of {columns:,} columns would need "
            f"{memory_needed(rows, columns)}."
        )


def memory_needed(rows: int, columns: int) -> str:
    """For the cells as text and as numbers, and for the optimiser's curvature matrix."""
    size = 40 * rows * columns + 8 * columns**2
    shown = f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"
    return f"at least {shown} of memory"


def column_names(header: Sequence[str]) -> list[str]:
    """Names that are tidy and distinct: a blank becomes "column 3", a repeat "ISE.1"."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, start=1):
        name = stem = " ".join(cell.split()) or f"column {position}"
        repeat = 0
        while name in names:
            repeat += 1
            name = f"{stem}.{repeat}"
        names[name] = None
    return list(names)
