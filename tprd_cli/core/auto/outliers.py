"""What outliers are: rows whose errors come from a wide density of their own.

Their share, their side and their typical size are unknown, and are integrated out under conjugate
priors. So errors that are alike, such as those of a mark for "missing", support each other.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from tprd_cli.core.arrays import Array, Mask
from tprd_cli.core.units import TargetUnits

CLEAN_ROWS = 50  # The share of outliers has a Beta(1, 50) prior: about 2%.
TYPICAL_SIZE = 2.0  # of an outlier's error, in standard deviations of the target
SMALLEST_SIZE = 0.1  # of that; the density is flat below it
# The normal-inverse-χ² prior on the logarithm of the size: the rows that its mean and its spread
# are worth, and that spread.
MEAN_ROWS, SPREAD_ROWS, SPREAD = 0.3, 2.0, 0.25
GROSS = 20.0  # times the distance from the median within which 80% of the other values lie
CHUNK_ROWS = 50_000  # whose odds are worked out at once, to bound the memory


@dataclass(frozen=True)
class OutlierModel:
    """Errors and densities are in the target's units. Each outlier costs `cost` more nats."""

    typical: float
    cost: float

    @classmethod
    def of(cls, y: Array, cost: float) -> Self:
        return cls(TYPICAL_SIZE * TargetUnits.of(y[~is_gross(y)]).spread, cost)

    def log_probability(self, errors: Array, kept: Mask) -> float:
        """That just these rows are outliers, with these errors; up to a constant."""
        return float(self._log_joint(self._statistics(errors[~kept]).sum(axis=1), len(kept)))

    def log_odds(self, errors: Array, as_inlier: Array, kept: Mask) -> Array:
        """For each row, given the verdicts on the others and its log density as an inlier."""
        total, sign = self._statistics(errors[~kept]).sum(axis=1), np.where(kept, 1, -1)
        chunks = (slice(start, start + CHUNK_ROWS) for start in range(0, len(kept), CHUNK_ROWS))
        moved = (total[:, None] + sign[rows] * self._statistics(errors[rows]) for rows in chunks)
        if_moved = np.concatenate([self._log_joint(each, len(kept)) for each in moved])
        log_odds: Array = sign * (if_moved - self._log_joint(total, len(kept))) - as_inlier
        return log_odds

    def _statistics(self, errors: Array) -> Array:
        """What each row adds to the outliers' count, to those above, and to two sums of sizes."""
        sizes = np.log(np.abs(errors) + SMALLEST_SIZE * self.typical) - math.log(self.typical)
        return np.array([np.ones(len(errors)), errors > 0, sizes, sizes**2])

    def _log_joint(self, statistics: Array, rows: int) -> Array:
        from scipy.special import betaln, gammaln

        count, above, total, squares = statistics
        of_rows = betaln(count + 1, rows - count + CLEAN_ROWS) - self.cost * count
        of_sides = betaln(above + 1, count - above + 1)
        # The marginal likelihood of Gaussian log sizes, and their Jacobian.
        scatter = SPREAD_ROWS * SPREAD**2 + squares - total**2 / (MEAN_ROWS + count)
        half = (SPREAD_ROWS + count) / 2
        of_sizes = gammaln(half) - half * np.log(np.pi * scatter) - np.log(MEAN_ROWS + count) / 2
        log_joint: Array = of_rows + of_sides + of_sizes - total - count * math.log(self.typical)
        return log_joint


def is_gross(y: Array) -> Mask:
    """Values so far out that no search should start with them, nor take its units from them."""
    distances = np.abs(y - np.median(y))
    others = distances[distances > 0]
    if len(others) > 1:
        gross: Mask = distances > GROSS * np.quantile(others, 0.8, method="lower")
        return gross
    # One value beside a constant is a slip, unless it records that an event has happened.
    return (distances > 0) & ~np.isin(y, [0, 1]).all()
