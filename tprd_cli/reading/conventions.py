"""Settles what "1,234" and "01/02/2024" mean, once for each column of one file."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, filterfalse, islice
from typing import Any, NamedTuple

from tprd_cli import notes
from tprd_cli.reading.cells import is_missing
from tprd_cli.reading.table import Table

_VOTERS = 25  # cells of a column: enough to outvote a few typos, and few enough to be quick


class Notation(NamedTuple):
    """One kind of value that is written in several conventions."""

    matches: Callable[[str], bool]
    # The conventions under which a cell can be read; none, where they make no difference.
    readings: Callable[[str], Sequence[str]]
    # The convention for a cell (table, row, column), given that of the other columns, if any.
    guess: Callable[[Table, int, int, str | None], str]


def settle(table: Table, column: int, notation: Notation) -> str | None:
    """The convention that the column's cells with one reading prove, or else a guess.

    None while no cell needs one.
    """
    known, cells = table.origin.conventions, table.columns[column].tolist()
    if (notation, column) not in known:
        rows = (i for i, c in enumerate(cells) if isinstance(c, str) and notation.readings(c))
        if (row := next(rows, None)) is None:
            return None
        if not (answer := _vote(cells, notation)) and notation not in known:
            proofs = (_proofs(part, notation) for part in chain([table], table.origin.reread()))
            with notes.sent_to(None):  # The first reading gives the notes.
                known[notation] = next(filter(None, proofs), {})
        answer = answer or known[notation].get(column)
        answer = answer or notation.guess(table, row, column, _majority(known[notation].values()))
        known[notation, column] = answer
    return str(known[notation, column])


def _proofs(table: Table, notation: Notation) -> dict[int, str]:
    """What each column of such values proves. A stray cell among words or blanks proves nothing."""
    proofs = {}
    for j, cells in enumerate(table.columns):
        if vote := _vote(cells, notation):
            texts = list(islice(filterfalse(is_missing, map(str, cells)), _VOTERS))
            if sum(map(notation.matches, texts)) > max(len(texts) / 2, len(cells) > 1):
                proofs[j] = vote
    return proofs


def _vote(cells: Iterable[Any], notation: Notation) -> str | None:
    """By majority, so that the odd cell out is the one that is reported."""
    found = map(notation.readings, (cell for cell in cells if isinstance(cell, str)))
    return _majority(islice((ways[0] for ways in found if len(ways) == 1), _VOTERS))


def _majority(votes: Iterable[str]) -> str | None:
    counts = Counter(votes)
    return max(counts, key=counts.__getitem__, default=None)
