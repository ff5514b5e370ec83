"""From a table's columns to the core's array, the same way for every table."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tprd_cli.encoding.columns import KINDS, Column, read_errors
from tprd_cli.encoding.remarks import Remarks
from tprd_cli.encoding.roles import Roles
from tprd_cli.errors import InputError, SettingError
from tprd_cli.reading.cells import canonical
from tprd_cli.reading.layout import Hints
from tprd_cli.reading.numbers import read_numbers
from tprd_cli.reading.table import Table, check_size, memory_needed
from tprd_cli.wording import counted, listed, quoted

Floats = NDArray[np.float64]

MAX_CATEGORIES = 200


@dataclass(frozen=True)
class Encoding:
    """A number or a date becomes one column, and a category a one-hot block.

    A group is the last of the `inputs`. `error` names the column of error bars.
    """

    inputs: tuple[Column, ...]
    target: str
    header: tuple[str, ...]  # every column of the training table
    has_header: bool
    missing: tuple[str, ...] = ()  # the user's own marks for a gap
    error: str | None = None

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.inputs]

    @property
    def is_grouped(self) -> bool:
        return self.inputs[-1].kind == "group"

    @property
    def factors(self) -> tuple[Column, ...]:
        """The inputs but for the group."""
        return self.inputs[: len(self.inputs) - self.is_grouped]

    @cached_property
    def input_of(self) -> NDArray[np.intp]:
        """For each array column, the input that it comes from."""
        return np.repeat(np.arange(len(self.inputs)), [column.width for column in self.inputs])

    def with_missing(self, marks: Iterable[str]) -> "Encoding":
        return replace(self, missing=tuple(dict.fromkeys([*self.missing, *marks])))

    def without_gaps(self) -> "Encoding":
        return replace(self, inputs=tuple(replace(c, is_optional=False) for c in self.inputs))

    def hints(self, roles: Roles) -> Hints:
        """For reading another file with these columns."""
        names = [column.name for column in self.factors] if self.has_header else []
        categories = [column.name for column in self.inputs if column.has_labels]
        missing = self.with_missing(roles.missing).missing
        return roles.hints._replace(names=names, categories=categories, missing=missing)

    def number_of(self, name: str) -> int:
        """The number, from 1, of the input that an option names."""
        for number, known in enumerate(self.names, start=1):
            if canonical(known) in (canonical(name), f"column {name}"):
                return number
        raise SettingError(
            f"{quoted(name)} is not one of the inputs: {listed(map(quoted, self.names), 12)}."
        )

    def name_of(self, number: str) -> str:
        return self.names[int(number) - 1]

    def encode(self, table: Table, remarks: Remarks) -> tuple[Floats, NDArray[np.bool_]]:
        """The inputs of the rows that can be predicted, and which rows those are.

        A row that names no group belongs to a new one.
        """
        table, positions = table.marking(self.missing), self.locate(table)
        values = self._read(table, positions, remarks)
        optional = [column.is_optional for column in self.factors]
        usable = remarks.usable_rows(table, positions, values, optional)
        if self.is_grouped:
            group, position = self.inputs[-1], self._find(table, self.inputs[-1].name)
            places = (
                np.full(len(table), np.nan) if position is None else group.read(table, position)
            )
            values = np.c_[values, np.nan_to_num(places, nan=len(group.levels))]
        return self.expand(values if usable.all() else values[usable]), usable

    def with_new_groups_apart(self, table: Table, X: Floats) -> Floats:
        """`encode` gives all new groups one code, but their offsets are independent."""
        group = self.inputs[-1]
        if not self.is_grouped or (position := self._find(table, group.name)) is None:
            return X
        table, known = table.marking(self.missing), len(group.levels)
        places = group.extended(table, position).read(table, position)
        X = X.copy()
        X[places >= known, -1] += 1 + places[places >= known]
        return X

    def error_bars(self, table: Table) -> Floats | None:
        """None unless the model and the table both have them."""
        position = None if self.error is None else self._find(table, self.error)
        return None if position is None else read_errors(table.marking(self.missing), position)

    def encode_with_target(
        self, table: Table, remarks: Remarks
    ) -> tuple[Floats, Floats, NDArray[np.int64]]:
        """X, y and the line numbers of the complete rows of one more batch of training data."""
        table = table.marking(self.missing)
        positions, target = self.locate(table), table.index(self.target)
        for column, j in zip(self.inputs, positions, strict=True):
            if column.kind == "category":
                remarks.spellings(table, j, column)
        values = np.c_[self._read(table, positions, remarks), read_numbers(table, target)]
        complete = remarks.usable_rows(table, [*positions, target], values)
        return self.expand(values[complete, :-1]), values[complete, -1], table.lines[complete]

    def expand(self, values: Floats) -> Floats:
        """From one column per input, as `Column.read` gives it, to the core's array."""
        if len(self.input_of) == len(self.inputs):
            return values
        return np.hstack([column.expand(values[:, k]) for k, column in enumerate(self.inputs)])

    def expand_factors(self, values: Floats) -> Floats:
        """The same without a column for the group: the rows belong to a new one."""
        new_group = np.full((len(values), int(self.is_grouped)), len(self.inputs[-1].levels))
        return self.expand(np.hstack([values, new_group]))

    def extended(self, table: Table) -> "Encoding":
        """With this table's new categories; their array columns come last in each block."""
        table = table.marking(self.missing)
        pairs = zip(self.inputs, self.locate(table), strict=True)
        grown = replace(self, inputs=tuple(column.extended(table, j) for column, j in pairs))
        grown.check_limits(table)
        return grown

    def check_limits(self, table: Table) -> None:
        for column in self.inputs:
            if column.kind == "category" and len(column.levels) > MAX_CATEGORIES:
                raise InputError(
                    f"{table.origin.name}, column {quoted(column.name)}: {len(column.levels):,} "
                    f"categories are past the limit of {MAX_CATEGORIES} and would need "
                    f"{memory_needed(len(table), len(self.input_of))}. "
                    "Merge some, make it the --group, or leave it out with --drop."
                )
        check_size(table.origin.name, len(table), len(self.input_of))

    def matches_by_name(self, table: Table) -> bool:
        """Otherwise columns go by position, because one of the two tables has no names."""
        named, wanted = table.names[table.origin.has_row_names :], {c.name for c in self.factors}
        return table.origin.has_header and (self.has_header or wanted <= set(named))

    def locate(self, table: Table) -> list[int]:
        """Where the inputs are, but for the group."""
        if self.matches_by_name(table):
            return [table.index(column.name) for column in self.factors]
        return [self._layout(table).index(column.name) for column in self.factors]

    def _find(self, table: Table, name: str) -> int | None:
        """Where a column is that a table need not have."""
        if self.matches_by_name(table):
            return table.index(name) if canonical(name) in map(canonical, table.names) else None
        return layout.index(name) if name in (layout := self._layout(table)) else None

    def _layout(self, table: Table) -> list[str]:
        """The names of a table's columns, as their number suggests."""
        offered = [name for name in self.header if name != self.target]
        # A file may be laid out like the training file; an array that wide is a mistake.
        whole = offered if table.origin.is_in_memory else list(self.header)
        factors, first = [column.name for column in self.factors], table.origin.has_row_names
        for order in (offered, whole, [name for name in offered if name in self.names], factors):
            if len(order) == len(table.names) - first:
                return [""] * first + order
        found = counted(len(table.names) - first, "column")
        raise InputError(
            f"{table.origin.name} has {found} and no names to match "
            f"them by; the model expects {len(offered)}: {listed(map(quoted, offered), 12)}."
        )

    def _read(self, table: Table, positions: list[int], remarks: Remarks) -> Floats:
        values = np.empty((len(table), len(positions)))
        for k, (column, j) in enumerate(zip(self.factors, positions, strict=True)):
            values[:, k] = column.read(table, j)
            if column.kind == "category":
                remarks.unseen(table, j, values[:, k] == len(column.levels))
        return values

    def state(self) -> dict[str, Any]:
        return {
            "inputs": [asdict(column) for column in self.inputs],
            "target": self.target,
            "header": self.header,
            "has_header": self.has_header,
            "missing": self.missing,
            "error": self.error,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Encoding":
        inputs = tuple(
            Column(**c | {name: tuple(c.get(name, ())) for name in ("levels", "spellings")})
            for c in state["inputs"]
        )
        header = tuple(map(str, state["header"]))
        if not all(column.kind in KINDS and column.name in header for column in inputs):
            raise ValueError("The inputs are not among the columns.")
        missing, error = tuple(map(str, state["missing"])), state["error"] and str(state["error"])
        return cls(inputs, str(state["target"]), header, state["has_header"], missing, error)
