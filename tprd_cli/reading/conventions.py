"""Settles what "1,234" and "01/02/2024" mean, once for each column of one file."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice
from typing import Any

from tprd_cli import notes
from tprd_cli.reading.table import Table

# The conventions under which a cell can be read; none, where they make no difference.
Readings = Callable[[str], Sequence[str]]


def settle(table: Table, column: int, readings: Readings) -> tuple[str | None, int | None]:
    """The convention that cells with one reading prove; or else the first row that needs it.

    The column's own cells decide; failing that the other columns, then later rows.
    """
    known, cells = table.origin.conventions, table.columns[column].tolist()
    own, shared = (readings.__name__, column), (readings.__name__, None)
    if answer := known.get(own):
        return answer, None
    rows = (i for i, cell in enumerate(cells) if isinstance(cell, str) and readings(cell))
    if (row := next(rows, None)) is None:
        return None, None
    if not (answer := _vote([cells], readings)) and shared not in known:
        votes = (_vote(part.columns, readings) for part in chain([table], table.origin.reread()))
        with notes.sent_to(None):  # The first reading gives the notes.
            known[shared] = next(filter(None, votes), None)
    known[own] = answer or known[shared]
    return known[own], None if known[own] else row


def _vote(columns: Iterable[Iterable[Any]], readings: Readings) -> str | None:
    """By majority, so that the odd cell out is the one that is reported."""
    votes: Counter[str] = Counter()
    for cells in columns:
        found = (readings(cell) for cell in cells if isinstance(cell, str))
        votes.update(islice((ways[0] for ways in found if len(ways) == 1), 25))
    return max(votes, key=votes.__getitem__, default=None)
