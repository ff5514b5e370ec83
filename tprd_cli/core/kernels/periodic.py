"""The periodic kernel."""

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.kernels.base import Multiply
from tprd_cli.core.kernels.radial import SquaredExponential
from tprd_cli.core.periods import FEWEST_LEVELS, likely_periods, refined

CLEAR_SURPRISE = 7.0  # Noise shows such a peak once in a thousand times.


class Periodic(SquaredExponential):
    """σ_f² exp(−2 Σⱼ sin²(π(xⱼ − x′ⱼ)/pⱼ)/ℓ²), with one period for each input.

    It is the squared exponential of each input wound on a circle, so a covariance in any dimension.
    """

    def __init__(self, input_of: Indices, *, ard: bool) -> None:
        super().__init__(input_of, ard=ard)
        self.period_columns[self.ell_count : -1] = np.unique(input_of, return_index=True)[1]

    def extras(self) -> tuple[str, ...]:
        return ("ln_period",) * (int(self.input_of.max(initial=0)) + 1)

    def angles(self, theta: Array, X: Array) -> Array:
        return 2 * np.pi * X * np.exp(-theta[self.ell_count + self.input_of])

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
        inputs = np.eye(len(self.extras()))[self.input_of]
        return np.concatenate([by_ell @ self.membership, by_period @ inputs, 2 * sums], axis=-1)

    def starts(self, X: Array, y: Array) -> list[Array]:
        """The periods that stand out, or else none; then each input's best, and its multiples."""
        aperiodic = self.with_ln_ell(0.0)
        aperiodic[self.ell_count : -1] = np.log(4 * max(np.ptp(X, axis=0).max(initial=0), 1))
        first, others = aperiodic.copy(), []
        for index in np.flatnonzero(self.period_columns >= 0):
            x = X[:, self.period_columns[index]]
            if len(np.unique(x)) < FEWEST_LEVELS:
                continue
            detrended = y - np.polynomial.Polynomial.fit(x, y, 2)(x)
            for period in likely_periods(x, detrended):
                is_clear = period.surprise > CLEAR_SURPRISE
                length = refined(x, detrended, period) if is_clear else period.length
                first[index] = np.log(length) if is_clear else first[index]
                for multiple in (1, 2, 3):  # The strongest peak may be a harmonic.
                    others.append(aperiodic.copy())
                    others[-1][index] = np.log(multiple * length)
        return [first, *others]
