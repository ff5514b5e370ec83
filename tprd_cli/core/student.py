"""Student's t distribution, with a skew."""

from dataclasses import dataclass
from functools import cached_property
from math import cosh, inf, lgamma, log, log1p, pi, sinh, sqrt

import numpy as np

from tprd_cli.core.arrays import Array

NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(24)
WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


@dataclass(frozen=True)
class Student:
    """sinh(asinh t + skew), moved to a mean of zero (Rosco, Jones and Pewsey 2011).

    Without skew it is Student's t itself, and with infinite `dof` too, a Gaussian.
    """

    dof: float = inf
    skew: float = 0.0

    @property
    def sd(self) -> float:
        if self.dof <= 2:
            return inf
        variance = 1 / (1 - 2 / self.dof)
        return sqrt(variance + sinh(self.skew) ** 2 * (1 + 2 * variance) - self.shift**2)

    @cached_property
    def nodes(self) -> Array:
        """With `WEIGHTS`, a rule for expectations: Gauss and Hermite's, mapped by quantiles."""
        return _skewed(self._t_nodes, self.skew) - self.shift

    @cached_property
    def shift(self) -> float:
        return float(WEIGHTS @ _skewed(self._t_nodes, self.skew)) if self.skew else 0.0

    def quantile(self, probability: float) -> float:
        from scipy.special import stdtrit

        return float(_skewed(stdtrit(self._finite_dof, probability), self.skew)) - self.shift

    def draws(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return _skewed(rng.standard_t(self._finite_dof, shape), self.skew) - self.shift

    def cdf(self, z: Array) -> Array:
        from scipy.special import stdtr

        probability: Array = stdtr(self._finite_dof, _skewed(z + self.shift, -self.skew))
        return probability

    def log_density(self, z: Array) -> Array:
        kernel = skew_t_log_kernel(z + self.shift, self._finite_dof, self.skew)
        return kernel - t_log_normaliser(self._finite_dof, 1)

    @cached_property
    def _t_nodes(self) -> Array:
        from scipy.special import ndtr, stdtrit

        lower: Array = stdtrit(self._finite_dof, ndtr(NODES[NODES < 0]))
        return np.append(lower, -lower[::-1])

    @property
    def _finite_dof(self) -> float:
        return min(self.dof, 1e15)  # A Gaussian to rounding.


def _skewed(t: Array, skew: float) -> Array:
    return t * cosh(skew) + np.hypot(t, 1) * sinh(skew) if skew else t


def skew_t_log_kernel(z: Array, dof: Array | float, skew: Array | float) -> Array:
    """The log density of sinh(asinh t + skew), but for the t's normaliser."""
    squares = 1 + z * z
    t_squared = (z * np.cosh(skew) - np.sqrt(squares) * np.sinh(skew)) ** 2
    kernel: Array = np.log((1 + t_squared) / squares) / 2 - (dof + 1) / 2 * np.log1p(
        t_squared / dof
    )
    return kernel


def t_log_normaliser(nu: float, n: int) -> float:
    """ln Γ(ν/2) (νπ)^(n/2) / Γ((ν+n)/2), the last term of Tang et al. 2016, Eq. 20."""
    if nu < 1e5:
        return lgamma(nu / 2) - lgamma((nu + n) / 2) + n / 2 * log(nu * pi)
    # The two log-gammas cancel; Stirling's series does not.
    return n / 2 * (log(2 * pi) + 1) - (nu + n - 1) / 2 * log1p(n / nu) + n / (6 * nu * (nu + n))
