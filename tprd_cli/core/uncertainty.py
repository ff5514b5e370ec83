"""What is known of each row's noise before any fit."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tprd_cli.core.arrays import Array, Indices, Mask
from tprd_cli.core.solvers.base import Rows
from tprd_cli.core.units import TargetUnits


@dataclass(frozen=True)
class Uncertainty:
    """A row's variance is `relative` times the learned one, plus the square of its `error`.

    An error bar is in the target's units. NaN stands for a typical one.
    """

    relative: Array
    error: Array

    @classmethod
    def of(cls, rows: int, weights: Array | None = None, error: Array | None = None) -> Self:
        """Weights are inverse variances, and a new row has the average weight."""
        relative = np.ones(rows) if weights is None else weights.mean() / weights
        return cls(relative, np.full(rows, np.nan) if error is None else error)

    def __getitem__(self, rows: Indices | Mask | slice) -> "Uncertainty":
        return Uncertainty(self.relative[rows], self.error[rows])

    @property
    def has_errors(self) -> bool:
        return not np.isnan(self.error).all()

    def known_noise(self, target: TargetUnits, y: Array, typical: float | None = None) -> Array:
        """The error bars as variances of the standardised target near y, to first order."""
        variance = (self.error * np.exp(target.ln_slope(y))) ** 2
        usual = np.nanmean(variance) if typical is None else typical
        return np.where(np.isnan(variance), usual, variance)

    def rows(self, X: Array, y: Array, target: TargetUnits) -> Rows:
        """For the solvers. X is standardised already."""
        known = self.known_noise(target, y) if self.has_errors else None
        return Rows(X, target.forward(y), self.relative, known)
