"""Kernels of the distance r = ‖x − x′‖/ℓ."""

from abc import abstractmethod
from itertools import chain

import numpy as np

from tprd_cli.core.arrays import Array, is_number
from tprd_cli.core.kernels.base import (
    Block,
    Factors,
    Multiply,
    ScaledKernel,
    inner_products,
    squared_norms,
)


class Radial(ScaledKernel):
    """A subclass gives `profile`, as a function of s = stretch·r²."""

    factor_count = 2
    stretch = 1.0
    slope_factor = 1.0
    reach = 60.0**2  # s stops where k is below 1e-20, so that no denormal slows LAPACK.
    single_reach = 26.0**2

    @abstractmethod
    def profile(self, s: Array, ln_variance: float) -> Factors:
        """k first and −2 ∂k/∂r² / slope_factor last. May overwrite s."""

    def blocks(self, theta: Array, A: Array, B: Array) -> Block:
        a = self.coordinates(theta, A)
        origin = _median(a)
        a = a - origin
        b = a if B is A else self.coordinates(theta, B) - origin
        left = _append(a, squared_norms(a), 1.0)
        right = _append(-2 * b, 1.0, squared_norms(b))
        distances = inner_products(left, self.stretch * right, A.dtype)
        ln_variance = self.ln_variance(theta)
        # Single precision has denormals much sooner.
        reach = self.reach if A.dtype == float else self.single_reach

        def block(rows: slice, columns: slice) -> tuple[Array, Factors]:
            s = distances(rows, columns)
            factors = iter(self.profile(s.clip(0.0, reach, out=s), ln_variance))
            k = next(factors)
            return k, chain([k], factors)

        return block

    def diagonal(self, theta: Array, X: Array) -> Array:
        return np.full(X.shape[:-1], np.exp(self.ln_variance(theta)))

    def derivatives(self, theta: Array, X: Array, multiply: Multiply) -> Array:
        # ∂k/∂ln ℓ = −2 ∂k/∂r² · (z − z′)², and the square expands into three products.
        Z = self.coordinates(theta, X - _median(X))
        squares = (Z * Z) @ self.membership
        products = multiply(self.factor_count - 1, np.hstack([np.ones((len(Z), 1)), squares, Z]))
        split = 1 + self.ell_count
        sums, with_squares, with_z = (
            products[..., :1],
            products[..., 1:split],
            products[..., split:],
        )
        by_ell = squares * sums - 2 * (Z * with_z) @ self.membership + with_squares
        by_ell *= self.slope_factor
        if not self.has_amplitude:
            return by_ell
        k_sums = sums if self.factor_count == 1 else multiply(0, np.ones((len(Z), 1)))
        return np.concatenate([by_ell, 2 * k_sums], axis=-1)

    def starts(self, X: Array, y: Array) -> list[Array]:
        """Length-scales from the width of the data down to the spacing of the rows."""
        rows, inputs = len(X), int(self.input_of.max()) + 1
        ordered = np.sort(X, axis=0)
        # Use the central 80% of a column, because one wild value would set its sd.
        bulk = (ordered[-1 - rows // 10] - ordered[rows // 10]) / 2.5
        widths = np.where(bulk > 0, bulk, 1.0)
        widths[~is_number(self.input_of)] = 1.0
        widest = np.log(widths * inputs**0.5) @ self.membership / self.membership.sum(axis=0)
        shrinks = np.arange(0.0, max(np.log(rows) / inputs - 0.5, 1.0), 1.2)
        return [self.with_ln_ell(widest - shrink) for shrink in shrinks]


class SquaredExponential(Radial):
    """σ_f² exp(−r²/2) (Tang et al. 2016, Eq. 25)."""

    factor_count = 1
    stretch = 0.5
    reach, single_reach = 50.0, 21.0

    def profile(self, s: Array, ln_variance: float) -> Factors:
        return (_decay(s, ln_variance, out=s),)


class UnitSquaredExponential(SquaredExponential):
    """exp(−r²/2) (Eq. 27): no free amplitude, so no β-property."""

    has_amplitude = False


class Matern12(Radial):
    """σ_f² exp(−r)."""

    max_ln_amplitude = 8.0  # Near zero, r = √r² keeps only half of its digits.

    def profile(self, s: Array, ln_variance: float) -> Factors:
        r = np.sqrt(s)
        yield (k := _decay(r, ln_variance))
        s += 1e-13 if s.dtype == float else 1e-8  # k/r, but finite where (z − z′)² cancels it.
        r /= s
        yield np.multiply(k, r, out=r)


class Matern32(Radial):
    """σ_f² (1 + u) exp(−u), u = √3 r."""

    stretch = slope_factor = 3.0

    def profile(self, s: Array, ln_variance: float) -> Factors:
        u = np.sqrt(s, out=s)
        decay = _decay(u, ln_variance)
        u += 1
        return np.multiply(u, decay, out=u), decay


class Matern52(Radial):
    """σ_f² (1 + u + u²/3) exp(−u), u = √5 r."""

    stretch = 5.0
    slope_factor = 5 / 3

    def profile(self, s: Array, ln_variance: float) -> Factors:
        u = np.sqrt(s)
        decay = _decay(u, ln_variance)
        u += 1
        u *= decay
        s *= decay
        s *= 1 / 3
        return np.add(s, u, out=s), u


def _median(Z: Array) -> Array:
    """The origin for inner products, which lose the digits that the rows have in common."""
    some = Z[..., :: Z.shape[-2] // 16 + 1, :]
    return np.sort(some, axis=-2)[..., some.shape[-2] // 2, None, :]


def _decay(u: Array, ln_variance: float, out: Array | None = None) -> Array:
    """σ_f² exp(−u), in two passes."""
    exponent: Array = np.subtract(ln_variance, u, out=out)
    return np.exp(exponent, out=exponent)


def _append(Z: Array, first: Array | float, second: Array | float) -> Array:
    wider = np.empty((*Z.shape[:-1], Z.shape[-1] + 2))
    wider[..., :-2], wider[..., -2], wider[..., -1] = Z, first, second
    return wider
