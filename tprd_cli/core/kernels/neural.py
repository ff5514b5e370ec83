"""The neural-network kernel."""

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.kernels.base import (
    Block,
    Factors,
    Multiply,
    ScaledKernel,
    inner_products,
    squared_norms,
)


class NeuralNetwork(ScaledKernel):
    """σ_f² asin(u·u′ / √((1 + u·u)(1 + u′·u′))), u = (x, 1)/ℓ (Wang and Chaib-draa 2012).

    Under ARD the constant input has a length-scale of its own.
    """

    factor_count = 3
    is_stationary = False

    def __init__(self, input_of: Indices, *, ard: bool) -> None:
        super().__init__(input_of, ard=ard)
        self.unit_index = np.append(self.ell_index, self.ell_count if ard else 0)
        self.bounds[:-1, 0] = -6.0  # Below it, the argument of asin is one to rounding.

    def extras(self) -> tuple[str, ...]:
        return ("ln_ell_bias",) if self.ard else ()

    def directions(self, theta: Array, X: Array) -> Array:
        """v = u/√(1 + u·u), so that k = σ_f² asin(v·v′)."""
        u = np.concatenate([X, np.ones((*X.shape[:-1], 1))], axis=-1)
        u *= np.exp(-theta[self.unit_index])
        u /= np.sqrt(1 + squared_norms(u))[..., None]
        return u

    def coordinates(self, theta: Array, X: Array) -> Array:
        """x/ℓ near the origin. Far from it the kernel levels off, and only the direction counts."""
        at_origin: Array = np.hypot(1, np.exp(-theta[self.unit_index[-1]]))
        return self.directions(theta, X) * at_origin

    def blocks(self, theta: Array, A: Array, B: Array) -> Block:
        products = inner_products(self.directions(theta, A), self.directions(theta, B))
        variance = np.exp(self.ln_variance(theta))

        def factors(k: Array, s: Array) -> Factors:
            slope = variance / np.sqrt(1 - s * s)
            yield from (k, slope, slope * s)

        def block(rows: slice, columns: slice) -> tuple[Array, Factors]:
            s = products(rows, columns).clip(-1 + 1e-15, 1 - 1e-15)
            k = variance * np.arcsin(s)
            return k, factors(k, s)

        return block

    def diagonal(self, theta: Array, X: Array) -> Array:
        s = np.minimum(squared_norms(self.directions(theta, X)), 1.0)
        diagonal: Array = np.exp(self.ln_variance(theta)) * np.arcsin(s)
        return diagonal

    def derivatives(self, theta: Array, X: Array, multiply: Multiply) -> Array:
        # ∂s/∂ln ℓ = s (t + t′) − 2 v·v′, where t = v·v; both over the inputs that share ℓ.
        V = self.directions(theta, X)
        membership = np.eye(len(theta) - 1)[self.unit_index]
        t, ones = (V * V) @ membership, np.ones((len(X), 1))
        with_s = multiply(2, np.hstack([ones, t]))
        by_ell = t * with_s[..., :1] + with_s[..., 1:] - 2 * (V * multiply(1, V)) @ membership
        return np.concatenate([by_ell, 2 * multiply(0, ones)], axis=-1)

    def starts(self, X: Array, y: Array) -> list[Array]:
        (widest,) = super().starts(X, y)
        return [widest - np.append(np.full(len(widest) - 1, shrink), 0) for shrink in (0, 2)]
