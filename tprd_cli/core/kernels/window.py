"""The window kernel. Multiplied with another kernel, it confines that one to a neighbourhood."""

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

REACH = 100.0  # of r²; the window is below 1e-20 there, and a denormal would slow LAPACK.


class Window(ScaledKernel):
    """σ_f² w(x) w(x′), where w(x) = exp(−‖x − c‖²/2ℓ²). The centre c is no logarithm."""

    factor_count = 1

    def __init__(self, input_of: Indices, *, ard: bool) -> None:
        super().__init__(input_of, ard=ard)
        self.length_scale_directions[:] = 0

    def extras(self) -> tuple[str, ...]:
        return ("centre",) * len(self.input_of)

    def offsets(self, theta: Array, X: Array) -> Array:
        """(x − c)/ℓ."""
        offsets: Array = (X - theta[self.ell_count : -1]) * np.exp(-theta[self.ell_index])
        return offsets

    def heights(self, theta: Array, X: Array) -> Array:
        """σ_f w(x), as a column."""
        squares = squared_norms(self.offsets(theta, X)).clip(max=REACH)
        heights: Array = np.exp((self.ln_variance(theta) - squares) / 2)
        return heights[..., None]

    def blocks(self, theta: Array, A: Array, B: Array) -> Block:
        products = inner_products(self.heights(theta, A), self.heights(theta, B))

        def block(rows: slice, columns: slice) -> tuple[Array, Factors]:
            k = products(rows, columns)
            return k, (k,)

        return block

    def diagonal(self, theta: Array, X: Array) -> Array:
        return self.heights(theta, X)[..., 0] ** 2

    def derivatives(self, theta: Array, X: Array, multiply: Multiply) -> Array:
        # ∂k/∂θ = k (g + g′), where g = ∂ ln σ_f w(x)/∂θ.
        Z = self.offsets(theta, X)
        by_centre = Z * np.exp(-theta[self.ell_index])
        slopes = np.hstack([(Z * Z) @ self.membership, by_centre, np.ones((len(X), 1))])
        products = multiply(0, slopes)
        derivatives: Array = slopes * products[..., -1:] + products
        return derivatives

    def coordinates(self, theta: Array, X: Array) -> Array:
        """A window says nothing of which rows are neighbours."""
        return np.zeros((*X.shape[:-1], 1))

    def starts(self, X: Array, y: Array) -> list[Array]:
        """Wide and narrow, on the row that stands out most."""
        starts = [self.with_ln_ell(ln_ell) for ln_ell in (0.0, -2.0)]
        for start in starts:
            start[self.ell_count : -1] = X[np.abs(y).argmax()]
        return starts
