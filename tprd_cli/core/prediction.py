"""The predictive distribution."""

from dataclasses import dataclass
from math import lgamma, log, log1p, pi

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.scaling import Scale
from tprd_cli.errors import SettingError


@dataclass(frozen=True)
class Prediction:
    """One Student-t for each row; a Gaussian where `dof` is infinite.

    Attributes:
        mean: the expected value.
        scale: the scale of a new observation, noise included.
        curve_scale: the scale of the noise-free curve.
        dof: the degrees of freedom.
    """

    mean: Array
    scale: Array
    curve_scale: Array
    dof: float = np.inf

    @property
    def sd(self) -> Array:
        """The standard deviation of a new observation."""
        return self.scale * self._sd_over_scale

    @property
    def curve_sd(self) -> Array:
        """The standard deviation of the noise-free curve."""
        return self.curve_scale * self._sd_over_scale

    @property
    def _sd_over_scale(self) -> float:
        return float((1 - 2 / self.dof) ** -0.5) if self.dof > 2 else np.inf

    def interval(self, level: float = 0.95) -> tuple[Array, Array]:
        """The central interval that holds a new observation with probability `level`."""
        from scipy.special import stdtrit

        if not 0 < level < 1:
            raise SettingError(f"The level must lie between 0 and 1, such as 0.95, not {level}.")
        half_width = -stdtrit(self._finite_dof, (1 - level) / 2) * self.scale
        return self.mean - half_width, self.mean + half_width

    def cdf(self, y: Array) -> Array:
        from scipy.special import stdtr

        probability: Array = stdtr(self._finite_dof, (y - self.mean) / self.scale)
        return probability

    def log_density(self, y: Array) -> Array:
        return t_log_density((y - self.mean) / self.scale, self._finite_dof) - np.log(self.scale)

    @property
    def _finite_dof(self) -> float:
        return min(self.dof, 1e15)  # A Gaussian to rounding.

    def in_units(self, target: Scale) -> "Prediction":
        """From standardised units to the target's own."""
        mean = target.centre + target.spread * self.mean
        scale, curve_scale = target.spread * self.scale, target.spread * self.curve_scale
        return Prediction(mean, scale, curve_scale, self.dof)


def t_log_density(z: Array, dof: float) -> Array:
    density: Array = -(dof + 1) / 2 * np.log1p(z * z / dof) - t_log_normaliser(dof, 1)
    return density


def t_log_normaliser(nu: float, n: int) -> float:
    """ln Γ(ν/2) (νπ)^(n/2) / Γ((ν+n)/2), the last term of Tang et al. 2016, Eq. 20."""
    if nu < 1e5:
        return lgamma(nu / 2) - lgamma((nu + n) / 2) + n / 2 * log(nu * pi)
    # The two log-gammas cancel; Stirling's series does not.
    return n / 2 * (log(2 * pi) + 1) - (nu + n - 1) / 2 * log1p(n / nu) + n / (6 * nu * (nu + n))
