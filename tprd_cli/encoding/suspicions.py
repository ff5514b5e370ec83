"""Signs that a column or a cell is not what the user takes it for."""

import re

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.reading.table import Table

_FAR = 1000  # ranges of the other cells
_FEW_ROWS = 10  # Fewer show neither a column's range nor a copy.


def far_rows(values: Array) -> Indices:
    """The lone largest or smallest value, like 999999999, if it is absurdly far from the rest."""
    present = np.sort(values[~np.isnan(values)]) / 4  # So that differences cannot overflow.
    for order in (present, present[::-1]) if len(present) >= _FEW_ROWS else ():
        end, rest = order[0], order[np.count_nonzero(order == order[0]) :]
        if len(present) - len(rest) > max(1, len(present) / 100):
            continue
        gap, span = abs(rest[0] - end), abs(rest[-1] - rest[0])
        if 0 < span < gap / _FAR:
            # Where the rest thin out over decades, so long a step is to be expected.
            distinct = np.unique(rest)
            bulk = np.median(np.abs(distinct - np.median(distinct)))
            if (bulk / span) ** 2 > span / gap:
                return np.flatnonzero(values / 4 == end)
    return np.array([], dtype=np.intp)


def copies_of(y: Array, values: Array) -> list[int]:
    """The columns that equal y, or, beside other inputs, equal it in other units."""
    if len(y) < _FEW_ROWS or y.min() == y.max():
        return []
    target = _direction(y)
    return [
        k
        for k, x in enumerate(values.T)
        if (x == y).all() or (values.shape[1] > 1 and abs(_direction(x) @ target) > 1 - 1e-8)
    ]


def likely_typos(table: Table, column: int, places: Array) -> list[str]:
    """Where most labels repeat, the few that do not."""
    _, rows, counts = np.unique(places, return_index=True, return_counts=True, equal_nan=True)
    lone = rows[(counts == 1) & ~np.isnan(places[rows])]
    if not 0 < len(lone) <= min(5, len(places) / 10):
        return []
    return [f"{table.cell(row, column)} is a category of its own; is it a typo?" for row in lone]


def short_years(table: Table, column: int, days: Array) -> list[str]:
    """Excel writes October 2024 as "Oct-24", which could also be a day."""
    row = int(np.isnan(days).argmin())
    if not re.fullmatch(r"[A-Za-z]+-\d\d", str(table.columns[column][row]).strip()):
        return []
    return [f"{table.cell(row, column)} is read as a month and a year."]


def _direction(values: Array) -> Array:
    scaled = values / (np.abs(values).max() or 1)
    centred: Array = scaled - scaled.mean()
    return centred / (np.linalg.norm(centred) or 1)
