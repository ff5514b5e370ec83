"""The exact solver: one Cholesky factorisation of Σ."""

from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

import numpy as np

from tprd_cli.core import linalg
from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.covariance import Process
from tprd_cli.core.solvers.base import ALL, Conditional, Derivatives, Rows, Solution, left_out

CACHED_CELLS = 2**15  # The cells of K that are computed at once.
SINGLE_PAYS_FROM = 100  # rows
# Single precision moves the likelihood by up to this many nats, for each row and each unit of the
# variance over the noise's. Its slopes hold while the scaled inputs are within reach.
SINGLE_ERROR, SINGLE_REACH = 3e-7, 100.0


class Dense:
    """Reuses its n×n buffers, and touches only their lower triangles.

    It works in single precision, at twice the speed, wherever that costs under `rounding` nats.
    """

    def __init__(self, rows: Rows, factor_count: int, *, rounding: float = 0.0) -> None:
        """Keeps that many of the kernel's derivative factors; with none, it has no derivatives."""
        self.rows, self.factor_count, n = rows, factor_count, len(rows)
        self.rounding = rounding if n >= SINGLE_PAYS_FROM else 0.0
        self.cholesky: Array = np.zeros((0, 0), np.float16)  # The first call finds the type.
        self.factors: list[Array] = []
        width = min(max(CACHED_CELLS // n, 8), 96)
        self.panels = [(slice(j, n), slice(j, j + width)) for j in range(0, n, width)]

    def __call__(self, process: Process) -> Solution:
        y, noise, signal = self.rows.y, self.rows.noise(process), process.diagonal(self.rows.X)
        is_single = (
            SINGLE_ERROR * (1 + signal / noise).sum() < self.rounding
            and np.abs(process.coordinates(self.rows.X)).max() < SINGLE_REACH
        )
        X: Any = self.rows.X.astype(np.float32) if is_single else self.rows.X
        if self.cholesky.dtype != X.dtype:
            del self.cholesky, self.factors
            buffers = np.zeros((len(y), len(y), 1 + self.factor_count), X.dtype, order="F")
            self.cholesky, *self.factors = np.moveaxis(buffers, 2, 0)
        block = process.blocks(X, X)
        for panel in self.panels:
            self.cholesky[panel], factors = block(*panel)
            for stored, factor in zip(self.factors, factors, strict=False):
                stored[panel] = factor
        np.fill_diagonal(self.cholesky, signal + noise)
        self.alpha = linalg.solve(linalg.cholesky(self.cholesky), y).astype(float, copy=False)
        # In exact arithmetic, no pivot is below its row's noise. Stopping the search here leaves
        # a margin for predicting.
        if self.factors and (self.cholesky.diagonal() ** 2 < 0.7 * noise).any():
            raise np.linalg.LinAlgError("Rounding errors are as large as the noise.")
        logdet = linalg.log_determinant(self.cholesky)
        derivatives = partial(self._derivatives, process, noise)
        return Solution(float(y @ self.alpha), logdet, len(y), derivatives)

    def _derivatives(self, process: Process, noise: Array) -> Derivatives:
        X, alpha, precision = self.rows.X, self.alpha, linalg.invert(self.cholesky)

        def multiply(index: int, right: Array) -> Array:
            """With the weights 1α', which give V, and Σ⁻¹, which give tr(Σ⁻¹∂K)."""
            factor, products = self.factors[index], np.empty((2, *right.shape))
            products[0] = linalg.symmetric_product(factor, alpha[:, None] * right)
            for panel in self.panels:
                factor[panel] *= precision[panel]
            products[1] = linalg.symmetric_product(factor, right)
            return products

        by_kernel = process.kernel.derivatives(process.kernel_theta, X, multiply)
        slopes = self.rows.noise_slopes(process)
        by_noise = (noise * [alpha, precision.diagonal()])[..., None] * slopes
        V, traces = np.concatenate([by_kernel, by_noise], axis=-1)
        information = V.T @ linalg.symmetric_product(precision, V)
        return Derivatives(-alpha @ V, traces.sum(axis=0), information)


class DensePosterior:
    def __init__(self, process: Process, rows: Rows) -> None:
        self.process, self.rows = process, rows
        solver = Dense(rows, factor_count=0)
        self.quad, self.logdet, *_ = solver(process)
        self.alpha = solver.alpha
        # L⁻¹: a product with it is much faster than a solve with L.
        self.whitener = linalg.invert_triangle(solver.cholesky)
        for below, columns in solver.panels:
            corner = self.whitener[below, columns][: columns.stop - columns.start]
            corner[:] = np.tril(corner)

    def mean(self, X: Array) -> Array:
        return np.concatenate([self.alpha @ cross for _, cross in self._crosses(X)])

    def predict(self, X: Array) -> Conditional:
        mean, variance = np.empty(len(X)), self.process.diagonal(X)
        for chunk, cross in self._crosses(X):
            mean[chunk] = self.alpha @ cross
            whitened = linalg.triangular_product(self.whitener, cross)
            variance[chunk] -= np.vecdot(whitened.T, whitened.T)
        return Conditional(mean, np.maximum(variance, 0.0), self.quad, len(self.rows))

    def explained(self, X: Array, mix: Array | None = None) -> Array:
        """V, where the curve at X has the covariance K − V'V; or V·mix, which is cheaper."""
        if mix is None:
            cross = self.process.matrix(self.rows.X, X)
        else:
            cross = reduce(np.add, (part @ mix[chunk] for chunk, part in self._crosses(X)))
        return linalg.triangular_product(self.whitener, cross)

    def _crosses(self, X: Array) -> Iterator[tuple[slice, Array]]:
        block = self.process.blocks(self.rows.X, X)
        width = max(CACHED_CELLS // len(self.rows), 128)
        for start in range(0, len(X), width):
            chunk = slice(start, start + width)
            yield chunk, block(slice(None), chunk)[0]

    def leave_one_out(self, which: Indices | slice = ALL) -> Conditional:
        alpha, quad, precision = self.alpha, self.quad, np.vecdot(self.whitener.T, self.whitener.T)
        if not self.process.kernel.is_stationary:  # Its origin has seen the row.
            alpha, quad, along = self._with_unknown_offset()
            precision = np.maximum(precision - along**2, 1e-15 * precision)
        noise = self.rows.noise(self.process)
        return left_out(
            self.rows.y[which], alpha[which], precision[which], noise[which], quad, len(noise)
        )

    def held_out(self, labels: Indices) -> Conditional:
        """Each row, given those with other labels: Eq. 5.12 by blocks, with an unknown offset."""
        y, noise = self.rows.y, self.rows.noise(self.process)
        alpha, total, along = self._with_unknown_offset()
        error, variance, quad = np.empty((3, len(y)))
        order, counts = np.argsort(labels, kind="stable"), np.unique_counts(labels).counts
        for rows in np.split(order, np.cumsum(counts)[:-1]):
            own = self.whitener[rows[0] :, rows]
            precision = own.T @ own
            precision.flat[:: len(rows) + 1] *= 1 + 1e-12
            covariance = np.linalg.inv(precision - np.outer(along[rows], along[rows]))
            error[rows] = covariance @ alpha[rows]
            variance[rows], quad[rows] = covariance.diagonal(), total - error[rows] @ alpha[rows]
        n = len(y) - round(len(y) / len(counts))
        return Conditional(y - error, np.maximum(variance - noise, 0.0), quad.clip(0), n)

    def _with_unknown_offset(self) -> tuple[Array, float, Array]:
        """α, q, and the vector whose outer product Σ⁻¹ loses (Dubrule 1983).

        Rows are centred on their mean, which has seen those that are left out. This forgets it.
        """
        ones = self.whitener.sum(axis=1)
        along = ones @ self.whitener / np.linalg.norm(ones)
        offset = float(along @ self.rows.y)
        return self.alpha - along * offset, self.quad - offset**2, along
