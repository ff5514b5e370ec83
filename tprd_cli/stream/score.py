"""Running scores of predictions, in constant memory."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import norm

from tprd_cli.core.arrays import Array
from tprd_cli.core.scaling import FAR

Z95 = 1.959964


@dataclass(frozen=True)
class Score:
    """Keeps the roots of its sums of squares, which hold in any units."""

    rows: int = 0
    mean: float = 0.0
    scatter: float = 0.0
    error: float = 0.0
    log_loss: float = 0.0
    covered: int = 0

    def plus(self, y: Array, mean: Array, sd: Array) -> Self:
        """With one more batch of targets and their Gaussian predictions."""
        if not len(y):
            return self
        rows, shift = self.rows + len(y), float(y.mean()) - self.mean
        between = shift * math.sqrt(self.rows * len(y) / rows)  # Chan et al.'s pooled variance
        z = np.abs((y - mean) / sd).clip(max=FAR)
        return type(self)(
            rows,
            self.mean + shift * len(y) / rows,
            math.hypot(self.scatter, norm(y - y.mean()), between),
            math.hypot(self.error, norm(y - mean)),
            self.log_loss + float((z**2 / 2 + np.log(math.sqrt(2 * math.pi) * sd)).sum()),
            self.covered + int((z <= Z95).sum()),
        )

    @property
    def nmse(self) -> float | None:
        """Mean squared error over the variance of the targets."""
        return (self.error / self.scatter) ** 2 if self.scatter else None

    @property
    def rmse(self) -> float | None:
        return self.error / math.sqrt(self.rows) if self.rows else None

    @property
    def mnlp(self) -> float | None:
        """Mean negative log probability, in the target's own units."""
        return self.log_loss / self.rows if self.rows else None

    @property
    def coverage(self) -> float | None:
        """The share of targets inside their 95% intervals."""
        return self.covered / self.rows if self.rows else None
