"""Puts rows in an order of their own, and tells copied rows from repeated measurements."""

import numpy as np

from tprd_cli.core.arrays import Array, Indices, Mask
from tprd_cli.core.solvers.repeats import distinct_rows


def canonical_rows(X: Array, y: Array) -> tuple[Indices, Indices, int]:
    """The rows to fit, each original row's place among them, and the number of distinct inputs.

    They are sorted, so that no result depends on the order of the table, and copies stand once.
    """
    order = np.argsort(y)
    tied = np.flatnonzero(np.convolve(np.diff(y[order]) == 0, [True, True]))
    order[tied] = order[tied][np.lexsort([*X[order[tied]].T, y[order[tied]]])]
    firsts, sites = distinct_rows(X[order])
    stands_for = np.where(
        _are_copies(y[order], firsts, sites)[sites], firsts[sites], np.arange(len(y))
    )
    kept, places = np.unique(stands_for, return_inverse=True)
    return order[kept], places[np.argsort(order)], len(firsts)


def _are_copies(y: Array, firsts: Indices, sites: Indices) -> Mask:
    """For each distinct input, whether its rows are copies of one.

    Measurements repeated at one input scatter. If they hardly ever do, they are copies, and the
    likelihood would take them for proof that there is no noise: it grows without bound as σ → 0.
    A discrete target ties by chance too, so the scatter is held against what chance would give.
    """
    repeats = np.bincount(sites) - 1
    agree: Mask = (repeats > 0) & (np.bincount(sites, y != y[firsts[sites]]) == 0)
    if not agree.any() or len(firsts) < 2:
        return np.zeros_like(agree)
    shares = np.unique(y, return_counts=True)[1] / len(y)
    expected_to_scatter = agree.sum() * (1 - shares @ shares)
    return agree & bool(repeats[~agree].sum() <= expected_to_scatter / 10)
