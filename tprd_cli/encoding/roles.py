"""What the user says of a table, so as not to edit the file."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from tprd_cli.errors import SettingError
from tprd_cli.notes import note
from tprd_cli.reading.cells import as_text
from tprd_cli.reading.layout import Hints
from tprd_cli.reading.table import Table
from tprd_cli.wording import quoted


@dataclass(frozen=True)
class Roles:
    """One field for each option. By default the target is last, and the rest are inputs.

    `graded` reads labels as 1, 2, 3 in alphabetical order, as the paper does with Servo's letters.
    """

    target: str | None = None
    drop: Collection[str] = ()
    inputs: Collection[str] = ()
    category: Collection[str] = ()
    group: str | None = None
    error: str | None = None
    time: str | None = None
    period: str | float | None = None
    missing: Collection[str] = ()
    header_line: int | None = None
    encoding: str | None = None
    graded: bool = False

    @classmethod
    def of(cls, target: str | None, **keywords: object) -> "Roles":
        """From Python's keywords, each of which takes one value or several."""
        fields: dict[str, Any] = {}
        for name, given in keywords.items():
            values = (
                given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
            )
            fields[name] = [as_text(value) for value in values if value is not None]
        return cls(target, **fields)

    @property
    def names(self) -> list[str]:
        """Columns that the table must have, which helps to find its header."""
        single = filter(None, [self.target, self.group, self.error, self.time])
        return [*self.drop, *self.inputs, *self.category, *single]

    @property
    def given(self) -> dict[str, str]:
        """The options that were set, as they are typed."""
        return {
            name.replace("_", "-"): ",".join(value)
            if isinstance(value, list | tuple)
            else str(value)
            for name, value in vars(self).items()
            if value not in (None, (), []) and name != "graded"
        }

    @property
    def hints(self) -> Hints:
        labelled = [*self.category, *filter(None, [self.group])]
        return Hints(self.names, labelled, self.missing, self.header_line, self.encoding)

    def positions(self, table: Table) -> tuple[int, list[int]]:
        """Where the target and the inputs are. The group and the error bars are no inputs."""
        own = [[] if name is None else [name] for name in (self.group, self.error)]
        dropped, chosen, labelled, group, error = (
            set(map(table.index, names)) for names in (self.drop, self.inputs, self.category, *own)
        )
        kept = [j for j in range(len(table.names)) if j not in dropped]
        free = [j for j in kept if j not in chosen | labelled | group | error] or kept or [0]
        at = free[-1] if self.target is None else table.index(self.target)
        roles = {"dropped": dropped, "an input": chosen, "a category": labelled}
        for role, columns in (roles | {"the group": group, "the error bars": error}).items():
            if at in columns:
                raise SettingError(f"The target {quoted(table.names[at])} cannot be {role}.")
        for j in error & (dropped | chosen | labelled | group) | group & dropped:
            raise SettingError(f"Column {quoted(table.names[j])} cannot have two roles.")
        if self.target is None and at != kept[-1]:
            note(f"The target is {quoted(table.names[at])}, the last column without another role.")
        inputs = [j for j in kept if j not in {at} | group | error and (j in chosen or not chosen)]
        for j in sorted((chosen | labelled).difference(inputs, group)):
            raise SettingError(f"Column {quoted(table.names[j])} is both asked for and left out.")
        return at, inputs
