"""From a table's columns to the core's array, the same way for every table."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tprd_cli.encoding.columns import KINDS, Column
from tprd_cli.encoding.remarks import Remarks
from tprd_cli.encoding.roles import Roles
from tprd_cli.errors import InputError, SettingError
from tprd_cli.reading.cells import canonical, quoted
from tprd_cli.reading.layout import Hints
from tprd_cli.reading.numbers import read_numbers
from tprd_cli.reading.table import Table, check_size, counted, listed, memory_needed

Floats = NDArray[np.float64]

MAX_CATEGORIES = 200


@dataclass(frozen=True)
class Encoding:
    """A number or a date becomes one column, and a category a one-hot block."""

    inputs: tuple[Column, ...]
    target: str
    header: tuple[str, ...]  # every column of the training table
    has_header: bool
    missing: tuple[str, ...] = ()  # the user's own marks for a gap

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.inputs]

    @cached_property
    def groups(self) -> NDArray[np.intp]:
        """For each array column, the input that it comes from."""
        return np.repeat(np.arange(len(self.inputs)), [column.width for column in self.inputs])

    def with_missing(self, marks: Iterable[str]) -> "Encoding":
        return replace(self, missing=tuple(dict.fromkeys([*self.missing, *marks])))

    def hints(self, roles: Roles) -> Hints:
        """For reading another file with these columns."""
        names = self.names if self.has_header else []
        categories = [column.name for column in self.inputs if column.kind == "category"]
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
        """The inputs of the rows that have them all, and which rows those are."""
        table, positions = table.marking(self.missing), self.locate(table)
        values = self._read(table, positions, remarks)
        complete = remarks.complete_rows(table, positions, values)
        return self.expand(values if complete.all() else values[complete]), complete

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
        complete = remarks.complete_rows(table, [*positions, target], values)
        return self.expand(values[complete, :-1]), values[complete, -1], table.lines[complete]

    def expand(self, values: Floats) -> Floats:
        """From one column per input, as `Column.read` gives it, to the core's array."""
        if len(self.groups) == len(self.inputs):
            return values
        X = values[:, self.groups]
        for k, column in enumerate(self.inputs):
            if column.kind == "category":
                X[:, self.groups == k] = values[:, [k]] == np.arange(column.width)
        return X

    def extended(self, table: Table) -> "Encoding":
        """With this table's new categories; their array columns come last in each block."""
        table = table.marking(self.missing)
        pairs = zip(self.inputs, self.locate(table), strict=True)
        grown = replace(self, inputs=tuple(column.extended(table, j) for column, j in pairs))
        grown.check_limits(table)
        return grown

    def check_limits(self, table: Table) -> None:
        for column in self.inputs:
            if len(column.levels) > MAX_CATEGORIES:
                raise InputError(
                    f"{table.origin.name}, column {quoted(column.name)}: {len(column.levels):,} "
                    f"categories are past the limit of {MAX_CATEGORIES} and would need "
                    f"{memory_needed(len(table), len(self.groups))}. "
                    "Merge some, or leave the column out with --drop."
                )
        check_size(table.origin.name, len(table), len(self.groups))

    def matches_by_name(self, table: Table) -> bool:
        """Otherwise columns go by position, because one of the two tables has no names."""
        named = table.names[table.origin.has_row_names :]
        return table.origin.has_header and (self.has_header or set(self.names) <= set(named))

    def locate(self, table: Table) -> list[int]:
        names = self.names
        if self.matches_by_name(table):
            return [table.index(name) for name in names]
        offered = [name for name in self.header if name != self.target]
        # A file may be laid out like the training file; an array that wide is a mistake.
        whole = list(self.header) if table.origin.row_word == "line" else offered
        first = int(table.origin.has_row_names)
        for order in (offered, whole, names):
            if len(order) == len(table.names) - first:
                return [first + order.index(name) for name in names]
        found = counted(len(table.names) - first, "column")
        raise InputError(
            f"{table.origin.name} has {found} and no names to match "
            f"them by; the model expects {len(offered)}: {listed(map(quoted, offered), 12)}."
        )

    def _read(self, table: Table, positions: list[int], remarks: Remarks) -> Floats:
        values = np.empty((len(table), len(positions)))
        for k, (column, j) in enumerate(zip(self.inputs, positions, strict=True)):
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
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Encoding":
        inputs = tuple(Column(**c | {"levels": tuple(c["levels"])}) for c in state["inputs"])
        header = tuple(map(str, state["header"]))
        if not all(column.kind in KINDS and column.name in header for column in inputs):
            raise ValueError("The inputs are not among the columns.")
        missing = tuple(map(str, state["missing"]))
        return cls(inputs, str(state["target"]), header, state["has_header"], missing)
