"""Rows of a user's table, with enough of their origin to name any cell in a message."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tprd_cli.errors import InputError
from tprd_cli.reading.cells import canonical, quoted

MAX_COLUMNS = 1000
MAX_CELLS = 100_000_000

Cells = NDArray[Any]


@dataclass
class Origin:
    """What all batches of one table share."""

    name: str
    has_header: bool = True
    separator: str | None = None  # None where cells have types: workbooks, frames and arrays
    row_word: str = "line"
    categories: frozenset[int] = frozenset()  # columns declared to hold labels
    reread: Callable[[], Iterable["Table"]] = tuple  # a pipe cannot be read again
    count_lines: Callable[[], int] = int  # 0 where that cannot be known in advance
    # What conventions.py has settled, for one column or (None) for the whole file.
    conventions: dict[tuple[str, int | None], str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Table:
    """A whole table or one batch of it. A column holds floats, or text as it was written."""

    origin: Origin
    names: Sequence[str]
    columns: Sequence[Cells] | NDArray[np.float64]  # a matrix if all are floats
    lines: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: slice | NDArray[Any]) -> "Table":
        return replace(self, columns=[c[rows] for c in self.columns], lines=self.lines[rows])

    def named(self, header: Sequence[str]) -> "Table":
        origin = replace(self.origin, has_header=True)
        return replace(self, origin=origin, names=column_names(header))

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

    def cell(self, row: int, column: int) -> str:
        """A cell's place and content, as the subject of a sentence."""
        place = f"{self.origin.name}, {self.origin.row_word} {self.lines[row]}"
        cell = quoted(str(self.columns[column][row]))
        return f"{place}, column {quoted(self.names[column])}: {cell}"

    def error(self, row: int, column: int, problem: str) -> InputError:
        return InputError(f"{self.cell(row, column)} {problem}")


def concatenate(batches: Iterable[Table]) -> Table:
    """Batches from one reader as one table, with their text stored compactly."""
    parts: list[Table] = []
    rows = 0
    for batch in batches:
        rows += len(batch)
        foreseen = 0 if parts else batch.origin.count_lines() - int(batch.lines[0]) + 1
        check_size(batch.origin.name, max(rows, foreseen), len(batch.names))
        compact = [c.astype("T") if c.dtype == object else c for c in batch.columns]
        parts.append(replace(batch, columns=compact))
    columns = zip(*(part.columns for part in parts), strict=True)
    return replace(
        parts[0],
        columns=[np.concatenate(pieces) for pieces in columns],
        lines=np.concatenate([part.lines for part in parts]),
    )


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


def listed(items: Iterable[object], limit: int = 5, total: int | None = None) -> str:
    """The first few items, and how many more there are."""
    shown = [str(item) for item in items]
    rest = (total or len(shown)) - len(shown[:limit])
    return ", ".join(shown[:limit]) + (f" and {rest:,} more" if rest else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
