"""The rows that a stream keeps for its next fit."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from tprd_cli.core.arrays import Array, Mask

SAMPLE = 600  # rows; an exact fit to this many takes a fraction of a second
KEPT_OUTLIERS = 20  # The latest stay in the sample, to show if they have something in common.


@dataclass(frozen=True)
class Sample:
    """Rows in their order of arrival, and in the user's units.

    Attributes:
        keys: uniform random numbers; the rows with the smallest are a uniform sample of all.
        discounted: which rows were taken for outliers, and so not learned.
        unscored: (rows, 2), the mean and sd predicted for a row that was left out of the scores
            as an outlier, in case a later fit believes it. NaN for other rows.
    """

    X: Array
    y: Array
    keys: Array
    discounted: Mask
    unscored: Array

    @classmethod
    def of(cls, X: Array, y: Array, keys: Array) -> Self:
        return cls(X, y, keys, np.zeros(len(y), dtype=bool), np.full((len(y), 2), np.nan))

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Mask | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def followed_by(self, other: Self) -> Self:
        pairs = ([getattr(part, field.name) for part in (self, other)] for field in fields(self))
        return type(self)(*map(np.concatenate, pairs))

    def thinned(self, latest: int) -> Self:
        """The `latest` rows, after the latest outliers and a uniform sample of the earlier rows."""
        earlier = max(len(self) - latest, 0)
        kept = np.arange(len(self)) >= earlier
        kept[np.argsort(self.keys[:earlier])[:SAMPLE]] = True
        kept[np.flatnonzero(self.discounted)[-KEPT_OUTLIERS:]] = True
        return self.take(kept)


def share_within(X: Array, others: Array) -> float:
    """The share of the rows of X that lie within the range of `others` in every input."""
    return float((X.clip(others.min(axis=0), others.max(axis=0)) == X).all(axis=1).mean())
