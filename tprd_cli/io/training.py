"""Chooses the columns and rows of a table to learn from, and says what it left out."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from shlex import quote
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tprd_cli.core.scaling import Scale
from tprd_cli.errors import InputError, SettingError
from tprd_cli.io.cells import is_missing, quoted
from tprd_cli.io.columns import Column, is_identifier, kind_of
from tprd_cli.io.encoding import Encoding, Floats
from tprd_cli.io.numbers import read_numbers
from tprd_cli.io.remarks import Remarks
from tprd_cli.io.table import Table, counted

_LARGEST_TARGET = 1e300  # Errors and intervals must still be finite.


@dataclass(frozen=True)
class Training:
    """The complete rows: `values` as `Column.read` gives them, y in its own units."""

    source: str
    encoding: Encoding
    values: Floats
    y: Floats
    lines: NDArray[np.int64]
    notes: list[str]

    @cached_property
    def X(self) -> Floats:
        return self.encoding.expand(self.values)

    def take(self, rows: NDArray[np.intp]) -> "Training":
        """Some of the rows, standardised afresh."""
        values = self.values[rows]
        encoding = replace(self.encoding, **_scales(values))
        return replace(
            self, encoding=encoding, values=values, y=self.y[rows], lines=self.lines[rows]
        )


def prepare(
    table: Table,
    target: str | None = None,
    drop: Collection[str] = (),
    *,
    keep_constant: bool = False,
    graded: bool = False,
) -> Training:
    """The target is the last column by default.

    `keep_constant` is for a table with more rows to come. `graded` reads labels as 1, 2, 3 in
    alphabetical order, as the paper does with Servo's letters.
    """
    at, positions = _choose(table, target, drop)
    notes: list[str] = []
    if isinstance(table.columns, np.ndarray) and np.isfinite(table.columns).all():
        inputs = [Column(table.names[j]) for j in positions]
        values, lines = table.columns[[*positions, at]].T, table.lines
    else:
        inputs, values, lines = _read(table, positions, at, notes, graded)
    if len(values) < 2:
        rows = counted(len(values), "complete row")
        raise InputError(f"{table.origin.name} has {rows}; a fit needs at least 2.")

    values, y = values[:, :-1], np.ascontiguousarray(values[:, -1])
    if np.abs(y).max() > _LARGEST_TARGET:
        raise InputError(
            f"{table.origin.name}, {table.origin.row_word} {lines[np.abs(y).argmax()]}: "
            f"the target is past the limit of ±{_LARGEST_TARGET:g}."
        )
    if not keep_constant and not (varies := (values != values[0]).any(axis=0)).all():
        constant = [column for column, kept in zip(inputs, varies, strict=True) if not kept]
        notes += [_left_out(column.name, "is constant") for column in constant]
        inputs, values = [c for c in inputs if c not in constant], values[:, varies]
    if not inputs:
        raise InputError(" ".join([f"{table.origin.name} has no input to learn from.", *notes]))

    encoding = Encoding(
        inputs=tuple(inputs),
        target=table.names[at],
        header=tuple(table.names),
        has_header=table.origin.has_header,
        **_scales(values),
    )
    encoding.check_limits(table)
    return Training(table.origin.name, encoding, values, y, lines, notes)


def _choose(table: Table, target: str | None, drop: Collection[str]) -> tuple[int, list[int]]:
    dropped = {table.index(name) for name in drop}
    kept = [j for j in range(len(table.names)) if j not in dropped]
    at = table.index(target) if target is not None else (kept or [0])[-1]
    if at in dropped:
        raise SettingError(f"The target {quoted(table.names[at])} cannot be dropped.")
    return at, [j for j in kept if j != at]


def _read(
    table: Table, positions: list[int], at: int, notes: list[str], graded: bool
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
        if graded and column.kind == "category":
            column = Column(name, "grade", tuple(sorted(column.levels)))
        cells = column.read(table, j, f", or leave the column out with --drop {quote(name)}")
        if 2 * (gaps := int(np.isnan(cells[known]).sum())) > known.sum():
            notes.append(_left_out(name, f"has no value in {gaps:,} of {known.sum():,} rows"))
        elif is_identifier(column, int((~np.isnan(cells)).sum())):
            example = quoted(next(c for c in map(str, table.columns[j]) if not is_missing(c)))
            notes.append(_left_out(name, f"holds text that hardly repeats, such as {example}"))
        else:
            usable[j] = column, cells
            if column.kind == "category":
                notes += _likely_typos(table, j, cells)

    remarks = Remarks()
    values = np.column_stack([*(cells for _, cells in usable.values()), y])
    complete = remarks.complete_rows(table, [*usable, at], values)
    notes += remarks.notes()
    inputs, values = [column for column, _ in usable.values()], values[complete]
    for k, column in enumerate(inputs):  # A level that only incomplete rows had is not learned.
        if column.kind == "category":
            seen, values[:, k] = np.unique(values[:, k], return_inverse=True)
            inputs[k] = replace(column, levels=tuple(column.levels[int(i)] for i in seen))
    return inputs, values, table.lines[complete]


def _likely_typos(table: Table, column: int, places: Floats) -> list[str]:
    """Where most labels repeat, the few that do not."""
    _, rows, counts = np.unique(places, return_index=True, return_counts=True, equal_nan=True)
    lone = rows[(counts == 1) & ~np.isnan(places[rows])]
    if not 0 < len(lone) <= min(5, len(places) / 10):
        return []
    return [f"{table.cell(row, column)} is a category of its own; is it a typo?" for row in lone]


def _scales(values: Floats) -> dict[str, Any]:
    scales = [Scale.of(column) for column in values.T]
    centre, spread = np.array([(scale.centre, scale.spread) for scale in scales]).T
    return {"centre": centre, "spread": spread}


def _left_out(name: str, reason: str) -> str:
    return f"Left out column {quoted(name)}, which {reason}."
