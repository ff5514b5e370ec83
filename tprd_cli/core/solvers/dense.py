"""The exact solver: one Cholesky factorisation of Σ."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from tprd_cli.core import linalg
from tprd_cli.core.arrays import Array
from tprd_cli.core.kernels import Kernel
from tprd_cli.core.solvers.base import (
    Conditional,
    Derivatives,
    Rows,
    Solution,
    left_out,
    noise_variance,
)

CACHED_CELLS = 2**15  # The cells of K that are computed at once.


class Dense:
    """Reuses its n×n buffers, and touches only their lower triangles."""

    def __init__(self, kernel: Kernel, rows: Rows, *, differentiable: bool = True) -> None:
        self.kernel, self.rows = kernel, rows
        n = len(rows)
        self.factor = np.zeros((n, n), order="F")
        self.layers = [np.zeros((n, n), order="F") for _ in range(differentiable * kernel.layers)]
        width = min(max(CACHED_CELLS // n, 8), 96)
        self.panels = [(slice(j, n), slice(j, j + width)) for j in range(0, n, width)]

    def __call__(self, theta: Array) -> Solution:
        X, y = self.rows.X, self.rows.y
        block = self.kernel.blocks(theta[:-1], X, X)
        for panel in self.panels:
            self.factor[panel], layers = block(*panel)
            for stored, layer in zip(self.layers, layers, strict=False):
                stored[panel] = layer
        noise = noise_variance(theta) * self.rows.noise
        np.fill_diagonal(self.factor, self.kernel.diagonal(theta[:-1], X) + noise)
        self.alpha = linalg.solve(linalg.cholesky(self.factor), y)
        # No true pivot is below its noise. The search stops here, so that predicting has a margin.
        if self.layers and (self.factor.diagonal() ** 2 < 0.7 * noise).any():
            raise np.linalg.LinAlgError("Rounding errors are as large as the noise.")
        logdet = linalg.log_determinant(self.factor)
        derivatives = partial(self._derivatives, theta, noise)
        return Solution(float(y @ self.alpha), logdet, len(y), derivatives)

    def _derivatives(self, theta: Array, noise: Array) -> Derivatives:
        alpha, precision = self.alpha, linalg.invert(self.factor)

        def multiply(index: int, right: Array) -> Array:
            """With the weights 1α', which give V, and Σ⁻¹, which give tr(Σ⁻¹∂K)."""
            layer, products = self.layers[index], np.empty((2, *right.shape))
            products[0] = linalg.symmetric_product(layer, alpha[:, None] * right)
            for panel in self.panels:
                layer[panel] *= precision[panel]
            products[1] = linalg.symmetric_product(layer, right)
            return products

        both = np.empty((2, len(alpha), len(theta)))
        both[..., :-1] = self.kernel.derivatives(theta[:-1], self.rows.X, multiply)
        both[..., -1] = 2 * noise * alpha, 2 * noise * precision.diagonal()
        V, traces = both
        information = V.T @ linalg.symmetric_product(precision, V)
        return Derivatives(-alpha @ V, traces.sum(axis=0), information)


class DensePosterior:
    def __init__(self, kernel: Kernel, rows: Rows, theta: Array) -> None:
        self.kernel, self.rows, self.theta = kernel, rows, theta
        self._solver = Dense(kernel, rows, differentiable=False)
        self.quad = self._solver(theta).quad
        self.alpha = self._solver.alpha

    @cached_property
    def whitener(self) -> Array:
        """L⁻¹: a product with it is much faster than a solve with L."""
        whitener = linalg.invert_triangle(self._solver.factor)
        for rows, columns in self._solver.panels:
            corner = whitener[rows, columns][: columns.stop - columns.start]
            corner[:] = np.tril(corner)
        return whitener

    def mean(self, X: Array) -> Array:
        return np.concatenate([self.alpha @ cross for _, cross in self._crosses(X)])

    def predict(self, X: Array) -> Conditional:
        mean, variance = np.empty(len(X)), self.kernel.diagonal(self.theta[:-1], X)
        for chunk, cross in self._crosses(X):
            mean[chunk] = self.alpha @ cross
            whitened = linalg.triangular_product(self.whitener, cross)
            variance[chunk] -= np.vecdot(whitened.T, whitened.T)
        return Conditional(mean, np.maximum(variance, 0.0), self.quad, len(self.rows))

    def _crosses(self, X: Array) -> Iterator[tuple[slice, Array]]:
        block = self.kernel.blocks(self.theta[:-1], self.rows.X, X)
        width = max(CACHED_CELLS // len(self.rows), 128)
        for start in range(0, len(X), width):
            chunk = slice(start, start + width)
            yield chunk, block(slice(None), chunk)[0]

    def leave_one_out(self) -> Conditional:
        precision = np.vecdot(self.whitener.T, self.whitener.T)
        noise = noise_variance(self.theta) * self.rows.noise
        return left_out(self.rows.y, self.alpha, precision, noise, self.quad)
