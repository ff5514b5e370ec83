"""The periodic kernel, and the search for a period to start from."""

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.kernels.base import Multiply
from tprd_cli.core.kernels.radial import SquaredExponential

MAX_FREQUENCIES = 2**18


class Periodic(SquaredExponential):
    """σ_f² exp(−2 Σⱼ sin²(π(xⱼ − x′ⱼ)/pⱼ)/ℓ²), with one period for each input.

    It is the squared exponential of each input wound on a circle, so a covariance in any dimension.
    """

    def extras(self) -> tuple[str, ...]:
        return ("ln_period",) * (int(self.groups.max(initial=0)) + 1)

    def angles(self, theta: Array, X: Array) -> Array:
        return 2 * np.pi * X * np.exp(-theta[self.ell_count + self.groups])

    def coordinates(self, theta: Array, X: Array) -> Array:
        angles, radii = self.angles(theta, X), np.exp(-theta[self.ell_index])
        return np.concatenate([radii * np.cos(angles), radii * np.sin(angles)], axis=-1)

    def derivatives(self, theta: Array, X: Array, multiply: Multiply) -> Array:
        # ∂k/∂ln ℓ = k (2 − 2 cos(a − a′))/ℓ² and ∂k/∂ln p = k (a − a′) sin(a − a′)/ℓ².
        a = self.angles(theta, X)
        cos, sin = np.hsplit(self.coordinates(theta, X), 2)
        products = multiply(0, np.hstack([cos, sin, a * cos, a * sin, np.ones((len(X), 1))]))
        with_cos, with_sin, with_a_cos, with_a_sin = np.split(products[..., :-1], 4, axis=-1)
        sums = products[..., -1:]
        by_ell = 2 * ((cos**2 + sin**2) * sums - cos * with_cos - sin * with_sin)
        by_period = sin * (a * with_cos - with_a_cos) - cos * (a * with_sin - with_a_sin)
        inputs = np.eye(len(self.extras()))[self.groups]
        return np.concatenate([by_ell @ self.membership, by_period @ inputs, 2 * sums], axis=-1)

    def starts(self, X: Array, y: Array) -> list[Array]:
        """No repetition at all; then each input's strongest periods, and multiples of them."""
        aperiodic = self.with_ln_ell(0.0)
        aperiodic[self.ell_count : -1] = np.log(4 * max(np.ptp(X, axis=0).max(initial=0), 1))
        peaks = [
            (power, self.ell_count + group, period)
            for group, x in zip(self.groups, X.T, strict=True)
            for power, period in _strongest_periods(x, y)
        ]
        starts, together = [aperiodic], aperiodic.copy()
        for _, index, period in sorted(peaks)[-4:]:
            together[index] = np.log(period)
            for multiple in (1, 2, 3):  # The strongest peak may be a harmonic.
                starts.append(aperiodic.copy())
                starts[-1][index] = np.log(multiple * period)
        return [*starts, together]


def _strongest_periods(x: Array, y: Array) -> list[tuple[float, float]]:
    """(power, period) at the three highest peaks of the periodogram of y, its trend taken out."""
    levels = np.unique(x)
    if len(levels) < 6:
        return []
    span = levels[-1] - levels[0]
    unit = (x - levels[0]) / span
    residual = y - np.polynomial.Polynomial.fit(unit, y, 1)(unit)
    # Rows go to the nearest cell of a fine grid, so that one FFT serves uneven spacing too.
    cycles = int(min(span / np.median(np.diff(levels)) / 2, MAX_FREQUENCIES / 16)) + 1
    cells, padding = 8 * cycles, 16
    binned = np.bincount(np.rint(unit * cells).astype(np.intp), weights=residual)
    power = np.abs(np.fft.rfft(binned, padding * cells))[: padding * cycles] ** 2
    inner = np.arange(padding, len(power) - 1)  # At least one whole cycle.
    peaks = inner[(power[inner] > power[inner - 1]) & (power[inner] >= power[inner + 1])]
    return [(power[k], span * padding / k) for k in peaks[np.argsort(power[peaks])[-3:]]]
