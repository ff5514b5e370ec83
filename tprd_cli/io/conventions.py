"""Settles what "1,234" and "01/02/2024" mean, from cells that can be read only one way.

An answer holds for the rest of the file, so batches agree. It never comes from another file.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice

from tprd_cli.io.table import Table


@dataclass(frozen=True)
class Convention:
    """Patterns match one cell to a line. Each group of `proof` is named after its answer."""

    name: str
    proof: re.Pattern[str]
    doubt: re.Pattern[str]

    def settle(self, table: Table, column: int) -> str | None:
        """The column's own cells decide; failing that the other columns, then later rows."""
        origin, key = table.origin, (self.name, column)
        answer = origin.conventions.get(key) or self._vote(table, [column])
        if not answer and origin.separator and self.doubtful_row(table, column) is not None:
            everything = range(len(table.names))
            votes = (
                self._vote(part, [column]) or self._vote(part, everything)
                for part in chain([table], origin.reread())
            )
            answer = next(filter(None, votes), None)
        if answer:
            origin.conventions[key] = answer
        return answer

    def doubtful_row(self, table: Table, column: int) -> int | None:
        text = _text(table, column)
        found = self.doubt.search(text)
        return text.count("\n", 0, found.start()) if found else None

    def _vote(self, table: Table, columns: Iterable[int]) -> str | None:
        """By majority, so that the odd cell out is the one that is reported."""
        votes = Counter(
            found.lastgroup
            for column in columns
            for found in islice(self.proof.finditer(_text(table, column)), 25)
        )
        return votes.most_common(1)[0][0] if votes else None


def cell_pattern(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"^[^\S\n]*(?:{pattern})[^\S\n]*$", re.MULTILINE)


def _text(table: Table, column: int) -> str:
    cells = table.columns[column].tolist()
    text = "\n".join(cells)
    if text.count("\n") >= len(cells):
        text = "\n".join(cell.replace("\n", " ") for cell in cells)
    return text
