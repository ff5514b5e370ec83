"""Settles what "1,234" and "01/02/2024" mean, from cells that can be read only one way.

An answer holds for the rest of the file, so batches agree. It never comes from another file.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice

from tprd_cli import notes
from tprd_cli.reading.table import Cells, Table

_GLANCE = 200  # cells that nearly always settle it


@dataclass(frozen=True)
class Convention:
    """Patterns match one cell to a line. Each group of `proof` is named after its answer."""

    name: str
    proof: re.Pattern[str]
    doubt: re.Pattern[str]

    def settle(self, table: Table, column: int) -> str | None:
        """The column's own cells decide; failing that the other columns, then later rows."""
        known, key, cells = table.origin.conventions, (self.name, column), table.columns[column]
        answer = known.get(key) or self._vote([cells[:_GLANCE]]) or self._vote([cells])
        if not answer and table.origin.separator and self.doubtful_row(cells) is not None:
            answer = self._of_file(table)
        if answer:
            known[key] = answer
        return answer

    def doubtful_row(self, cells: Cells) -> int | None:
        text = _text(cells)
        found = self.doubt.search(text)
        return text.count("\n", 0, found.start()) if found else None

    def _of_file(self, table: Table) -> str | None:
        known, key = table.origin.conventions, (self.name, None)
        if key not in known:
            votes = (self._vote(part.columns) for part in chain([table], table.origin.reread()))
            with notes.sent_to(None):  # The first reading gives the notes.
                known[key] = next(filter(None, votes), None)
        return known[key]

    def _vote(self, columns: Iterable[Cells]) -> str | None:
        """By majority, so that the odd cell out is the one that is reported."""
        proofs = (islice(self.proof.finditer(_text(cells)), 25) for cells in columns)
        votes = Counter(found.lastgroup for found in chain.from_iterable(proofs))
        return votes.most_common(1)[0][0] if votes else None


def cell_pattern(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"^[^\S\n]*(?:{pattern})[^\S\n]*$", re.MULTILINE)


def _text(column: Cells) -> str:
    cells = column.tolist()
    text = "\n".join(cells)
    if text.count("\n") >= len(cells):
        text = "\n".join(cell.replace("\n", " ") for cell in cells)
    return text
