"""The paper's models: from q = y'Σ⁻¹y, ln|Σ| and n to a likelihood and a prediction."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.prediction import Component
from tprd_cli.core.settings import Settings
from tprd_cli.core.solvers.base import Conditional
from tprd_cli.core.student import Student, t_log_normaliser


class Misfit(Protocol):
    """The negative log likelihood is misfit(q, n) + ½ ln|Σ|."""

    def misfit(self, quad: float, n: int) -> float: ...

    def slopes(self, quad: float, n: int) -> tuple[float, float]:
        """The first and second derivative of the misfit by q."""


class ErrorModel(Protocol):
    """How a new observation is distributed about the posterior mean."""

    @property
    def nu(self) -> float: ...

    def predictive(self, given: Conditional, noise: Array, X: Array) -> Component: ...


@dataclass(frozen=True)
class Gaussian:
    """GPR (Tang et al. 2016, Eqs. 5 to 8)."""

    nu: float = math.inf

    def misfit(self, quad: float, n: int) -> float:
        return (quad + n * math.log(2 * math.pi)) / 2

    def slopes(self, quad: float, n: int) -> tuple[float, float]:
        return 0.5, 0.0

    def best_scale(self, quad: float, n: int) -> float:
        """The multiple of Σ that has the highest likelihood (Eq. 34)."""
        return quad / n

    def predictive(self, given: Conditional, noise: Array, X: Array) -> Component:
        return Component(given.mean, np.sqrt(given.variance), np.sqrt(noise))


@dataclass(frozen=True)
class StudentT:
    """A multivariate t with Σ as its scale matrix (TPRD, Eq. 20) or covariance (TPRK, Eq. 23).

    Attributes:
        offset: 0 for TPRD and 2 for TPRK; q is measured against ν − offset.
    """

    nu: float
    offset: float = 0.0

    def misfit(self, quad: float, n: int) -> float:
        normaliser = t_log_normaliser(self.nu, n) + n / 2 * math.log1p(-self.offset / self.nu)
        return (self.nu + n) / 2 * math.log1p(quad / (self.nu - self.offset)) + normaliser

    def slopes(self, quad: float, n: int) -> tuple[float, float]:
        total = self.nu - self.offset + quad
        first = (self.nu + n) / total / 2
        return first, -first / total

    def best_scale(self, quad: float, n: int) -> float:
        """Eq. 41."""
        return quad / n * self.nu / (self.nu - self.offset)

    def predictive(self, given: Conditional, noise: Array, X: Array) -> Component:
        """Lemma 1 and Eq. 21, with the noise inside the bracket."""
        factor = (self.nu - self.offset + given.quad) / (self.nu + given.n)
        curve_scale, noise_scale = np.sqrt(factor * given.variance), np.sqrt(factor * noise)
        return Component(given.mean, curve_scale, noise_scale, Student(self.nu + given.n))


@dataclass(frozen=True)
class ProfileScale:
    """The profile likelihood over multiples of Σ, which all three models share (Eq. 36)."""

    def misfit(self, quad: float, n: int) -> float:
        return n / 2 * math.log(quad / n)

    def slopes(self, quad: float, n: int) -> tuple[float, float]:
        return n / quad / 2, -n / quad**2 / 2


@dataclass(frozen=True)
class ProfileNu:
    """The profile likelihood over ν. By the envelope theorem, its gradient is the best ν's."""

    offset: float

    def best(self, quad: float, n: int) -> Gaussian | StudentT:
        from scipy.optimize import minimize_scalar

        def model(ln_excess: float) -> StudentT:
            return StudentT(self.offset + math.exp(ln_excess), self.offset)

        found = minimize_scalar(lambda t: model(t).misfit(quad, n), bounds=(-7.0, 14.0))
        return model(found.x) if found.fun < Gaussian().misfit(quad, n) else Gaussian()

    def misfit(self, quad: float, n: int) -> float:
        return self.best(quad, n).misfit(quad, n)

    def slopes(self, quad: float, n: int) -> tuple[float, float]:
        return self.best(quad, n).slopes(quad, n)


def likelihood_of(settings: Settings) -> Gaussian | StudentT | ProfileNu:
    if not settings.has_nu:
        return Gaussian()
    if settings.nu == "auto":
        return ProfileNu(settings.offset)
    return StudentT(float(settings.nu), settings.offset)
