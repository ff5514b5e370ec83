"""Student's t distribution, in standard units."""

from dataclasses import dataclass
from math import inf, lgamma, log, log1p, pi

import numpy as np

from tprd_cli.core.arrays import Array


@dataclass(frozen=True)
class Student:
    """A Gaussian where `dof` is infinite."""

    dof: float = inf

    @property
    def sd(self) -> float:
        return float((1 - 2 / self.dof) ** -0.5) if self.dof > 2 else inf

    def quantile(self, probability: Array | float) -> Array:
        from scipy.special import stdtrit

        z: Array = stdtrit(self._finite_dof, probability)
        return z

    def from_gaussian(self, z: Array) -> Array:
        """The values that have the same probability below them as z has under N(0, 1)."""
        from scipy.special import ndtr

        return -np.sign(z) * self.quantile(ndtr(-np.abs(z)))  # The lower tail keeps its digits.

    def cdf(self, z: Array) -> Array:
        from scipy.special import stdtr

        probability: Array = stdtr(self._finite_dof, z)
        return probability

    def log_density(self, z: Array) -> Array:
        return t_log_density(z, self._finite_dof)

    @property
    def _finite_dof(self) -> float:
        return min(self.dof, 1e15)  # A Gaussian to rounding.


def t_log_density(z: Array, dof: float) -> Array:
    density: Array = -(dof + 1) / 2 * np.log1p(z * z / dof) - t_log_normaliser(dof, 1)
    return density


def t_log_normaliser(nu: float, n: int) -> float:
    """ln Γ(ν/2) (νπ)^(n/2) / Γ((ν+n)/2), the last term of Tang et al. 2016, Eq. 20."""
    if nu < 1e5:
        return lgamma(nu / 2) - lgamma((nu + n) / 2) + n / 2 * log(nu * pi)
    # The two log-gammas cancel; Stirling's series does not.
    return n / 2 * (log(2 * pi) + 1) - (nu + n - 1) / 2 * log1p(n / nu) + n / (6 * nu * (nu + n))
