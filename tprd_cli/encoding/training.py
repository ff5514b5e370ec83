"""Chooses the columns and rows of a table to learn from, and says what it left out."""

from dataclasses import dataclass, replace
from functools import cached_property
from shlex import quote

import numpy as np
from numpy.typing import NDArray

from tprd_cli.core.timeline import Timeline
from tprd_cli.core.uncertainty import Uncertainty
from tprd_cli.encoding.columns import Column, is_identifier, kind_of, read_errors
from tprd_cli.encoding.encoding import Encoding, Floats
from tprd_cli.encoding.remarks import Remarks
from tprd_cli.encoding.roles import Roles
from tprd_cli.encoding.suspicions import copies_of, far_rows, likely_typos, short_years
from tprd_cli.encoding.timelines import timeline_of
from tprd_cli.errors import InputError
from tprd_cli.notes import note
from tprd_cli.reading.cells import as_text, is_missing
from tprd_cli.reading.numbers import read_numbers
from tprd_cli.reading.table import Table
from tprd_cli.wording import counted, quoted

_LARGEST_TARGET = 1e300  # Errors and intervals must still be finite.


@dataclass(frozen=True)
class Training:
    """The usable rows: `values` as `Column.read` gives them, y in its own units."""

    source: str
    encoding: Encoding
    values: Floats
    y: Floats
    lines: NDArray[np.int64]
    timeline: Timeline | None = None
    uncertainty: Uncertainty | None = None

    @cached_property
    def X(self) -> Floats:
        return self.encoding.expand(self.values)


def prepare(
    table: Table, roles: Roles, stream: Remarks | None = None, *, fills_gaps: bool = False
) -> Training:
    """For the first rows of a `stream`, constant columns stay, and gaps go into its remarks.

    For a model that `fills_gaps`, rows with a missing input stay, unless that is the time.
    """
    table, remarks = table.marking(roles.missing), stream or Remarks()
    at, positions = roles.positions(table)
    left_out: list[str] = []
    y = _read_target(table, at)
    usable = _read_inputs(table, positions, ~np.isnan(y), roles, remarks, left_out)
    for j, (column, cells) in usable.items():
        if not stream and column.kind in ("number", "date") and len(far := far_rows(cells)):
            note(f"{table.cell(far[0], j)} is too far from the rest, so it counts as missing.")
            cells[far] = np.nan
    time = None if roles.time is None else table.index(roles.time)
    for j, (column, cells) in usable.items():
        is_optional = fills_gaps and column.kind != "date" and j != time
        usable[j] = replace(column, is_optional=is_optional), cells
    optional = [column.is_optional for column, _ in usable.values()]
    if roles.group is not None:
        group = replace(
            Column.of(table, j := table.index(roles.group), is_category=True), kind="group"
        )
        usable[j] = group, group.read(table, j)
    values = np.column_stack([*(cells for _, cells in usable.values()), y])
    complete = remarks.usable_rows(table, [*usable, at], values, optional)
    values, lines = values if complete.all() else values[complete], table.lines[complete]
    inputs = [
        _in_order(column, values[:, k]).spelled(table, j)
        for k, (j, (column, _)) in enumerate(usable.items())
    ]
    if len(values) < 2:
        rows = counted(len(values), "complete row")
        raise InputError(f"{table.origin.name} has {rows}; a fit needs at least 2.")

    values, y = values[:, :-1], np.ascontiguousarray(values[:, -1])
    if np.abs(y).max() > _LARGEST_TARGET:
        raise InputError(
            f"{table.origin.name}, {table.origin.row_word} {lines[np.abs(y).argmax()]}: "
            f"the target is past the limit of ±{_LARGEST_TARGET:g}."
        )
    if roles.group is not None:
        _check_groups(inputs[-1], len(y))
    if not stream and not (varies := np.fmax.reduce(values) > np.fmin.reduce(values)).all():
        constant = [column for column, kept in zip(inputs, varies, strict=True) if not kept]
        left_out += [_left_out(column.name, "is constant") for column in constant]
        inputs, values = [c for c in inputs if c not in constant], values[:, varies]
    if len(inputs) <= (roles.group is not None):
        but = " but the group, which only adds offsets" * len(inputs)
        raise InputError(
            " ".join([f"{table.origin.name} has no input to learn from{but}.", *left_out])
        )
    note(*left_out)
    if not stream:
        remarks.report()
    for name in (inputs[k].name for k in copies_of(y, values) if inputs[k].kind == "number"):
        note(f"Column {quoted(name)} copies the target; leave it out with --drop {quote(name)}.")

    encoding = Encoding(
        inputs=tuple(inputs),
        target=table.names[at],
        header=tuple(table.names),
        has_header=table.origin.has_header,
        missing=tuple(roles.missing),
        error=roles.error and table.names[table.index(roles.error)],
    )
    encoding.check_limits(table)
    timeline = timeline_of(encoding, values, roles)
    uncertainty = None if roles.error is None else _uncertainty(table, roles.error, complete)
    return Training(table.origin.name, encoding, values, y, lines, timeline, uncertainty)


def _check_groups(column: Column, rows: int) -> None:
    name = quoted(column.name)
    if len(column.levels) == 1:
        raise InputError(f"Column {name} has a single group; --group needs two or more.")
    if len(column.levels) == rows:
        raise InputError(f"No two rows share a value of column {name}, so it forms no groups.")


def _uncertainty(table: Table, name: str, rows: NDArray[np.bool_]) -> Uncertainty:
    errors = read_errors(table, table.index(name))[rows]
    if (missing := int(np.isnan(errors).sum())) == len(errors):
        raise InputError(f"{table.origin.name}: column {quoted(name)} has no error bars.")
    if missing:
        note(
            f"Gave a typical error bar to {counted(missing, 'row')} without one in {quoted(name)}."
        )
    return Uncertainty.of(len(errors), error=errors)


def _read_target(table: Table, at: int) -> Floats:
    is_numeric = kind_of(table, at) == "number"
    y = read_numbers(table, at, "" if is_numeric else ", or name a column of numbers with --target")
    if len(y) and np.isnan(y).all():
        raise InputError(
            f"{table.origin.name}: the target, column {quoted(table.names[at])}, has no values. "
            "Name another with --target."
        )
    return y


def _read_inputs(
    table: Table,
    positions: list[int],
    known: NDArray[np.bool_],
    roles: Roles,
    remarks: Remarks,
    left_out: list[str],
) -> dict[int, tuple[Column, Floats]]:
    """The usable ones by their positions. `known` says which rows have a target."""
    usable = {}
    declared = set(map(table.index, roles.category))
    for j in positions:
        name, column = table.names[j], Column.of(table, j, is_category=j in declared)
        if roles.graded and column.kind == "category" and j not in declared:
            column = Column(name, "grade", tuple(sorted(column.levels)))
        cells = column.read(table, j, f", or leave the column out with --drop {quote(name)}")
        is_unnamed = j == 0 and table.origin.has_row_names and not roles.inputs
        if 2 * (gaps := int(np.isnan(cells[known]).sum())) > known.sum():
            left_out.append(_left_out(name, f"has no value in {gaps:,} of {known.sum():,} rows"))
        elif is_unnamed and column.kind == "number" and (cells % 1 == 0).all():
            left_out.append(_left_out(name, "has no name and seems to number the rows"))
        elif j not in declared and is_identifier(column, int((~np.isnan(cells)).sum())):
            example = quoted(next(c for c in map(as_text, table.columns[j]) if not is_missing(c)))
            left_out.append(_left_out(name, f"holds text that hardly repeats, such as {example}"))
        else:
            usable[j] = column, cells
            if column.kind == "category":
                note(*likely_typos(table, j, cells))
                remarks.spellings(table, j, column)
            elif column.kind == "date" and len(cells):
                note(*short_years(table, j, cells))
    return usable


def _in_order(column: Column, places: Floats) -> Column:
    """Sorts a category's levels and renumbers `places`, so that the order of rows does not matter.

    A level that only unusable rows had is not learned.
    """
    if not column.has_labels:
        return column
    known = ~np.isnan(places)
    levels = sorted(column.levels[int(place)] for place in np.unique(places[known]))
    new = {level: place for place, level in enumerate(levels)}
    renumbered = [new.get(level, 0) for level in column.levels]
    places[known] = np.take(renumbered, places[known].astype(int))
    return replace(column, levels=tuple(levels))


def _left_out(name: str, reason: str) -> str:
    return f"Left out column {quoted(name)}, which {reason}."
