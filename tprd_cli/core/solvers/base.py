"""What solvers take and give. Here `theta` is the kernel's log parameters, then ln σ."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from tprd_cli.core.arrays import Array, Indices


@dataclass(frozen=True)
class Rows:
    """Training data, with Σ = K(X, X) + σ² diag(noise)."""

    X: Array
    y: Array
    noise: Array

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, index: Indices | slice) -> "Rows":
        return Rows(self.X[index], self.y[index], self.noise[index])


class Derivatives(NamedTuple):
    """Of q and ln|Σ| by theta. The information is V'Σ⁻¹V, where V's columns are (∂Σ/∂θⱼ)Σ⁻¹y."""

    quad: Array
    logdet: Array
    information: Array


class Solution(NamedTuple):
    """`derivatives` may be called once, before the solver's next use: it works in place."""

    quad: float
    logdet: float
    n: int
    derivatives: Callable[[], Derivatives]


Solver = Callable[[Array], Solution]


class Conditional(NamedTuple):
    """The curve's Gaussian mean and variance, and q of the n rows that they are conditioned on."""

    mean: Array
    variance: Array
    quad: Array | float
    n: int


class Posterior(Protocol):
    def predict(self, X: Array) -> Conditional: ...

    def leave_one_out(self) -> Conditional:
        """Each training row, given the others."""


def noise_variance(theta: Array) -> float:
    return float(np.exp(2 * theta[-1]))


def left_out(y: Array, alpha: Array, precision: Array, noise: Array, quad: float) -> Conditional:
    """From α = Σ⁻¹y and the diagonal of Σ⁻¹ (Rasmussen and Williams 2006, Eq. 5.12)."""
    error = alpha / precision
    variance = np.maximum(1 / precision - noise, 0.0)
    return Conditional(y - error, variance, np.maximum(quad - error * alpha, 0.0), len(y) - 1)
