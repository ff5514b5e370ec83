"""The one scorer: running scores of predictions, in constant memory."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import norm

from tprd_cli.core.arrays import Array
from tprd_cli.core.prediction import Prediction

CRPS_LEVELS = 40


@dataclass(frozen=True)
class Score:
    """Keeps the roots of its sums of squares, which hold in any units."""

    rows: int = 0
    mean: float = 0.0
    scatter: float = 0.0
    error: float = 0.0
    log_loss: float = 0.0
    covered: int = 0

    def plus(self, y: Array, prediction: Prediction) -> Self:
        """With one more batch of targets and their predictions."""
        if not len(y):
            return self
        rows, shift = self.rows + len(y), float(y.mean()) - self.mean
        between = shift * math.sqrt(self.rows * len(y) / rows)  # Chan et al.'s pooled variance
        lower, upper = prediction.interval(0.95)
        return type(self)(
            rows,
            self.mean + shift * len(y) / rows,
            math.hypot(self.scatter, norm(y - y.mean()), between),
            math.hypot(self.error, norm(y - prediction.mean)),
            self.log_loss - float(prediction.log_density(y).sum()),
            self.covered + int(((lower <= y) & (y <= upper)).sum()),
        )

    @property
    def nmse(self) -> float:
        """Mean squared error over the variance of the targets."""
        return (self.error / self.scatter) ** 2 if self.scatter else math.nan

    @property
    def rmse(self) -> float:
        return self.error / math.sqrt(self.rows or math.nan)

    @property
    def nlpd(self) -> float:
        """The mean negative log predictive density in the target's units: the poster's MNLP."""
        return self.log_loss / (self.rows or math.nan)

    @property
    def coverage(self) -> float:
        """The share of targets inside their 95% intervals."""
        return self.covered / (self.rows or math.nan)


def pinball_loss(y: Array, quantile: Array, level: float) -> Array:
    return (level - (y < quantile)) * (y - quantile)


def crps(y: Array, prediction: Prediction) -> Array:
    """Each row's continuous ranked probability score: twice the mean pinball loss over levels."""
    levels = ((np.arange(CRPS_LEVELS) + 0.5) / CRPS_LEVELS).tolist()
    losses: Array = 2 * np.mean(
        [pinball_loss(y, prediction.quantile(p), p) for p in levels], axis=0
    )
    return losses
