"""What solvers take and give."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np

from tprd_cli.core.arrays import Array, Indices, Mask
from tprd_cli.core.covariance import Process

ALL = slice(None)


@dataclass(frozen=True)
class Rows:
    """Standardised training data. `relative_noise` multiplies the noise model's variance.

    `known_noise` is the variance of the error bars, if there are any, and adds to it.
    """

    X: Array
    y: Array
    relative_noise: Array
    known_noise: Array | None = None

    @classmethod
    def of(cls, X: Array, y: Array) -> Self:
        return cls(X, y, np.ones(len(y)))

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, index: Indices | Mask | slice) -> "Rows":
        known = None if self.known_noise is None else self.known_noise[index]
        return Rows(self.X[index], self.y[index], self.relative_noise[index], known)

    def noise(self, process: Process) -> Array:
        """The diagonal of Σ − K."""
        learned = process.noise_variance(self.X) * self.relative_noise
        return learned if self.known_noise is None else learned + self.known_noise

    def noise_slopes(self, process: Process) -> Array:
        """Of the logarithm of that diagonal, by the noise's parameters."""
        slopes = process.noise_slopes(self.X)
        if self.known_noise is None:
            return slopes
        return slopes * (1 - self.known_noise / self.noise(process))[:, None]


class Derivatives(NamedTuple):
    """Of q and ln|Σ| by theta. The information is V'Σ⁻¹V, where V's columns are (∂Σ/∂θⱼ)Σ⁻¹y."""

    quad: Array
    logdet: Array
    information: Array


class Solution(NamedTuple):
    """q = y'Σ⁻¹y and ln|Σ| of n rows.

    `derivatives` may be called once, before the solver's next use, because it works in place.
    """

    quad: float
    logdet: float
    n: int
    derivatives: Callable[[], Derivatives]


Solver = Callable[[Process], Solution]


class Conditional(NamedTuple):
    """The curve's Gaussian mean and variance, and q of the n rows that they are conditioned on."""

    mean: Array
    variance: Array
    quad: Array | float
    n: int


class Posterior(Protocol):
    def mean(self, X: Array) -> Array: ...

    def predict(self, X: Array) -> Conditional: ...

    def leave_one_out(self, which: Indices | slice = ALL) -> Conditional:
        """Each of these training rows, given all the others."""


def left_out(
    y: Array, alpha: Array, precision: Array, noise: Array, quad: float, n: int
) -> Conditional:
    """From α = Σ⁻¹y and the diagonal of Σ⁻¹ (Rasmussen and Williams 2006, Eq. 5.12)."""
    error = alpha / precision
    variance = np.maximum(1 / precision - noise, 0.0)
    return Conditional(y - error, variance, np.maximum(quad - error * alpha, 0.0), n - 1)
