"""Chooses the columns and rows of a table to learn from, and says what it left out."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from shlex import quote

import numpy as np
from numpy.typing import NDArray

from tprd_cli.encoding.columns import Column, is_identifier, kind_of
from tprd_cli.encoding.encoding import Encoding, Floats
from tprd_cli.encoding.remarks import Remarks
from tprd_cli.errors import InputError, SettingError
from tprd_cli.notes import note
from tprd_cli.reading.cells import is_missing, quoted
from tprd_cli.reading.numbers import read_numbers
from tprd_cli.reading.table import Table, counted

_LARGEST_TARGET = 1e300  # Errors and intervals must still be finite.


@dataclass(frozen=True)
class Roles:
    """What the user says of a table's columns. The target is the last one by default.

    `graded` reads labels as 1, 2, 3 in alphabetical order, as the paper does with Servo's letters.
    """

    target: str | None = None
    drop: Collection[str] = ()
    graded: bool = False

    @property
    def names(self) -> list[str]:
        """Columns that the table must have, which helps to find its header."""
        return [*self.drop, *filter(None, [self.target])]


@dataclass(frozen=True)
class Training:
    """The complete rows: `values` as `Column.read` gives them, y in its own units."""

    source: str
    encoding: Encoding
    values: Floats
    y: Floats
    lines: NDArray[np.int64]

    @cached_property
    def X(self) -> Floats:
        return self.encoding.expand(self.values)


def prepare(table: Table, roles: Roles, stream: Remarks | None = None) -> Training:
    """For the first rows of a `stream`, constant columns stay, and gaps go into its remarks."""
    remarks = stream or Remarks()
    at, positions = _choose(table, roles)
    left_out: list[str] = []
    if isinstance(table.columns, np.ndarray) and np.isfinite(table.columns).all():
        inputs = [Column(table.names[j]) for j in positions]
        values, lines = table.columns[[*positions, at]].T, table.lines
    else:
        inputs, values, lines = _read(table, positions, at, roles, remarks, left_out)
    if len(values) < 2:
        rows = counted(len(values), "complete row")
        raise InputError(f"{table.origin.name} has {rows}; a fit needs at least 2.")

    values, y = values[:, :-1], np.ascontiguousarray(values[:, -1])
    if np.abs(y).max() > _LARGEST_TARGET:
        raise InputError(
            f"{table.origin.name}, {table.origin.row_word} {lines[np.abs(y).argmax()]}: "
            f"the target is past the limit of ±{_LARGEST_TARGET:g}."
        )
    if not stream and not (varies := (values != values[0]).any(axis=0)).all():
        constant = [column for column, kept in zip(inputs, varies, strict=True) if not kept]
        left_out += [_left_out(column.name, "is constant") for column in constant]
        inputs, values = [c for c in inputs if c not in constant], values[:, varies]
    if not inputs:
        raise InputError(" ".join([f"{table.origin.name} has no input to learn from.", *left_out]))
    note(*left_out)
    if not stream:
        remarks.report()

    encoding = Encoding(
        inputs=tuple(inputs),
        target=table.names[at],
        header=tuple(table.names),
        has_header=table.origin.has_header,
    )
    encoding.check_limits(table)
    return Training(table.origin.name, encoding, values, y, lines)


def _choose(table: Table, roles: Roles) -> tuple[int, list[int]]:
    dropped = {table.index(name) for name in roles.drop}
    kept = [j for j in range(len(table.names)) if j not in dropped]
    at = table.index(roles.target) if roles.target is not None else (kept or [0])[-1]
    if at in dropped:
        raise SettingError(f"The target {quoted(table.names[at])} cannot be dropped.")
    return at, [j for j in kept if j != at]


def _read(
    table: Table, positions: list[int], at: int, roles: Roles, remarks: Remarks, left_out: list[str]
) -> tuple[list[Column], Floats, NDArray[np.int64]]:
    """The usable inputs, and the complete rows' values (target last) and lines."""
    is_numeric = kind_of(table, at) == "number"
    y = read_numbers(table, at, "" if is_numeric else ", or name a column of numbers with --target")
    known = ~np.isnan(y)
    if not known.any():
        raise InputError(
            f"{table.origin.name}: the target, column {quoted(table.names[at])}, has no values. "
            "Name another with --target."
        )

    usable: dict[int, tuple[Column, Floats]] = {}
    for j in positions:
        name = table.names[j]
        column = Column(name, kind_of(table, j)).extended(table, j)
        if roles.graded and column.kind == "category":
            column = Column(name, "grade", tuple(sorted(column.levels)))
        cells = column.read(table, j, f", or leave the column out with --drop {quote(name)}")
        if 2 * (gaps := int(np.isnan(cells[known]).sum())) > known.sum():
            left_out.append(_left_out(name, f"has no value in {gaps:,} of {known.sum():,} rows"))
        elif is_identifier(column, int((~np.isnan(cells)).sum())):
            example = quoted(next(c for c in map(str, table.columns[j]) if not is_missing(c)))
            left_out.append(_left_out(name, f"holds text that hardly repeats, such as {example}"))
        else:
            usable[j] = column, cells
            if column.kind == "category":
                note(*_likely_typos(table, j, cells))

    values = np.column_stack([*(cells for _, cells in usable.values()), y])
    complete = remarks.complete_rows(table, [*usable, at], values)
    inputs, values = [column for column, _ in usable.values()], values[complete]
    for k, column in enumerate(inputs):
        if column.kind == "category":
            # Sorted, so that the order of the rows does not matter. A level that only incomplete
            # rows had is not learned.
            levels = sorted(column.levels[int(place)] for place in np.unique(values[:, k]))
            places = {level: place for place, level in enumerate(levels)}
            values[:, k] = np.take(
                [places.get(x, 0) for x in column.levels], values[:, k].astype(int)
            )
            inputs[k] = replace(column, levels=tuple(levels))
    return inputs, values, table.lines[complete]


def _likely_typos(table: Table, column: int, places: Floats) -> list[str]:
    """Where most labels repeat, the few that do not."""
    _, rows, counts = np.unique(places, return_index=True, return_counts=True, equal_nan=True)
    lone = rows[(counts == 1) & ~np.isnan(places[rows])]
    if not 0 < len(lone) <= min(5, len(places) / 10):
        return []
    return [f"{table.cell(row, column)} is a category of its own; is it a typo?" for row in lone]


def _left_out(name: str, reason: str) -> str:
    return f"Left out column {quoted(name)}, which {reason}."
