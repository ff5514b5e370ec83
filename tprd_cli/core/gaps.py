"""Plausible values for missing inputs, by predictive mean matching (Little 1988).

A linear regression on the other inputs scores each row. A gap takes its values from the rows
that have a like score, so they are always values that the input can have.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.linalg

from tprd_cli.core.arrays import Array, Indices, Mask

DRAWS = 16  # Each costs a prediction; as even quantiles, so many give the variance within 10%.
SAMPLE = 2000  # rows that may be donors
WINDOWS = 64  # of donors, along each input's score
SWEEPS = 4  # over the inputs, so that gaps in one row inform each other
FEWEST_DONORS, SMALLEST_SHARE = 5, 0.05  # in a window
CHUNK_CELLS = 2**16


class _Matching(NamedTuple):
    """For one input. A row's score is its ranks times `direction`."""

    columns: Indices
    direction: Array
    borders: Array  # between the windows' scores
    values: Array  # (windows, draws, own columns)


class Donors:
    """X has NaN in its gaps. Rows to complete may have more columns, which are left alone."""

    def __init__(self, X: Array, input_of: Indices) -> None:
        # The sample has a value of every column.
        X = X[np.union1d(np.arange(0, len(X), len(X) // SAMPLE + 1), np.isnan(X).argmin(axis=0))]
        self.sorted = [np.sort(column[~np.isnan(column)]) for column in X.T]
        self.inputs = [np.flatnonzero(input_of == number) for number in np.unique(input_of)]
        ranks, gaps = self._ranks(X), np.isnan(X)
        for _ in range(SWEEPS):
            # The ridge stands for a prior that is worth a row for each input.
            gram = ranks.T @ ranks + len(self.inputs) * np.eye(X.shape[1]) / 3
            precision = scipy.linalg.inv(gram)
            self.regressions = [_regression(precision, columns) for columns in self.inputs]
            ranks = self._swept(ranks, gaps)
        self.matchings = [
            _matching(X, ranks, columns, coefficients, len(self.inputs))
            for columns, coefficients in zip(self.inputs, self.regressions, strict=True)
        ]

    def draws(self, X: Array) -> Iterator[tuple[Indices, Array]]:
        """Some rows that have gaps, and their completions, of shape (draws, rows, columns)."""
        gappy = np.flatnonzero(np.isnan(X).any(axis=1))
        for rows in np.array_split(gappy, len(gappy) * X.shape[1] // CHUNK_CELLS + 1):
            own_columns = X[rows, : len(self.sorted)]
            gaps, ranks = np.isnan(own_columns), self._ranks(own_columns)
            for _ in range(SWEEPS):
                ranks = self._swept(ranks, gaps)
            draws = np.repeat(X[None, rows], DRAWS, axis=0)
            for matching in self.matchings:
                own = np.flatnonzero(gaps[:, matching.columns[0]])
                windows = np.searchsorted(matching.borders, ranks[own] @ matching.direction)
                draws[:, own[:, None], matching.columns] = matching.values[windows].swapaxes(0, 1)
            yield rows, draws

    def filled(self, X: Array) -> Array:
        """With the mean of the draws in each gap."""
        filled = X.copy()
        for rows, draws in self.draws(X):
            filled[rows] = np.where(np.isnan(X[rows]), (draws / DRAWS).sum(axis=0), X[rows])
        return filled

    def _ranks(self, X: Array) -> Array:
        """From −1 to 1, so that skew does no harm; zero in a gap."""
        ranks = [
            (np.searchsorted(known, x) + np.searchsorted(known, x, "right")) / len(known) - 1
            for known, x in zip(self.sorted, X.T, strict=True)
        ]
        return np.where(np.isnan(X), 0.0, np.transpose(ranks))

    def _swept(self, ranks: Array, gaps: Mask) -> Array:
        """Each gap in turn takes the rank that the other inputs predict."""
        for columns, coefficients in zip(self.inputs, self.regressions, strict=True):
            rows = np.flatnonzero(gaps[:, columns[0]])
            ranks[rows[:, None], columns] = ranks[rows] @ coefficients
        return ranks


def _regression(precision: Array, columns: Indices) -> Array:
    """Of these columns on all the others."""
    coefficients: Array = -scipy.linalg.solve(
        precision[np.ix_(columns, columns)], precision[columns]
    ).T
    coefficients[columns] = 0
    return coefficients


def _matching(
    X: Array, ranks: Array, columns: Indices, coefficients: Array, inputs: int
) -> _Matching:
    """The less the other inputs explain, the wider is the window of donors."""
    known = ~np.isnan(X[:, columns[0]])
    values, own = X[known][:, columns], ranks[known][:, columns]
    predicted, count = ranks[known] @ coefficients, int(known.sum())
    axis = np.linalg.eigh(predicted.T @ predicted)[1][:, -1]  # A label's columns give one score.
    scores, actual = predicted @ axis, own @ axis
    unexplained = ((actual - scores) ** 2).sum() / (actual @ actual + 1e-12)
    share = np.clip(unexplained * (count + inputs) / max(count - inputs, 1), SMALLEST_SHARE, 1)
    width = min(max(round(share * count), FEWEST_DONORS), count)

    order = np.argsort(scores, kind="stable")
    starts = np.linspace(0, count - width, WINDOWS).round().astype(np.intp)
    windows = order[starts[:, None] + np.arange(width)]
    centres = scores[windows].mean(axis=1)
    # Evenly spaced quantiles, in an order of each input's own: a Latin hypercube.
    quantiles = (np.random.default_rng(columns[0]).permutation(DRAWS) + 0.5) / DRAWS
    by_value = np.take_along_axis(windows, np.argsort(actual[windows], kind="stable"), axis=1)
    donors = by_value[:, (quantiles * width).astype(np.intp)]
    borders = (centres[1:] + centres[:-1]) / 2
    return _Matching(columns, coefficients @ axis, borders, values[donors])
