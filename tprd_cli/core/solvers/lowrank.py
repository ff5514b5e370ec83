"""Solvers for K = ΦΦ' with few columns in Φ: O(nD²), never an n×n matrix."""

from collections.abc import Callable, Iterator

import numpy as np

from tprd_cli.core import linalg
from tprd_cli.core.arrays import Array
from tprd_cli.core.kernels.linear import Linear
from tprd_cli.core.solvers.base import (
    Conditional,
    Derivatives,
    Rows,
    Solution,
    left_out,
    noise_variance,
)

Features = Callable[[Array], tuple[Array, Array | float]]
"""X ↦ Φ, and the variance of the curve that Φ leaves out."""

CHUNK_ROWS = 1024


class Weights:
    """The posterior of w in y = Φw + noise, w ~ N(0, I), from Φ'N⁻¹Φ and Φ'N⁻¹y."""

    def __init__(self, gram: Array, moment: Array) -> None:
        factor = linalg.cholesky(np.asfortranarray(gram + np.eye(len(gram))))
        self.logdet = linalg.log_determinant(factor)
        self.mean = linalg.solve(factor, moment)
        self.whitener = np.tril(linalg.invert_triangle(factor))

    def variance(self, features: Array) -> Array:
        whitened = features @ self.whitener.T
        variance: Array = np.vecdot(whitened, whitened)
        return variance


class LowRank:
    """The exact solver for a linear kernel."""

    def __init__(self, kernel: Linear, rows: Rows) -> None:
        self.kernel = kernel
        root = np.sqrt(rows.noise)
        self.X, self.y = rows.X / root[:, None], rows.y / root
        self.gram, self.moment = self.X.T @ self.X, self.X.T @ self.y
        self.logdet = float(np.log(rows.noise).sum())

    def __call__(self, theta: Array) -> Solution:
        n, sigma = len(self.y), float(np.exp(theta[-1]))
        scales = self.kernel.coordinates(theta[:-1], np.ones(len(self.gram))) / sigma
        weights = Weights(self.gram * np.outer(scales, scales), scales * self.moment / sigma)
        residual = self.y / sigma - self.X @ (scales * weights.mean)
        misfit, w = float(residual @ residual), weights.mean

        def derivatives() -> Derivatives:
            # In units of the noise, Σ⁻¹y is the residual r, Φ'r = w, and Φ'Σ⁻¹Φ = I − cov(w).
            covariance = weights.whitener.T @ weights.whitener
            learned = np.eye(len(w)) - covariance
            membership = self.kernel.membership
            by_ell = -2 * w[:, None] * membership  # V = [Φ by_ell, 2r]
            mixed = 2 * by_ell.T @ covariance @ w
            information = np.empty((len(theta), len(theta)))
            information[:-1, :-1] = by_ell.T @ learned @ by_ell
            information[-1] = information[:, -1] = [*mixed, 4 * (misfit - w @ covariance @ w)]
            traces = [*(-2 * learned.diagonal() @ membership), 2 * (n - learned.trace())]
            return Derivatives(np.append(-w @ by_ell, -2 * misfit), np.array(traces), information)

        logdet = weights.logdet + self.logdet + 2 * n * float(theta[-1])
        return Solution(misfit + float(w @ w), logdet, n, derivatives)


class LowRankPosterior:
    """What the features leave out counts as noise of that row (Snelson and Ghahramani 2006)."""

    def __init__(self, features: Features, rows: Rows, theta: Array) -> None:
        self.features, self.rows = features, rows
        self.noise = noise_variance(theta) * rows.noise
        moments = np.zeros((1, 1))
        for chunk, phi, rest in self._chunks(rows.X):
            root = np.sqrt(self.noise[chunk] + rest)
            scaled = np.column_stack([phi, rows.y[chunk]]) / root[:, None]
            moments = moments + scaled.T @ scaled
        self.weights = Weights(moments[:-1, :-1], moments[-1, :-1])
        self.quad = max(float(moments[-1, -1] - moments[-1, :-1] @ self.weights.mean), 0.0)

    def _chunks(self, X: Array) -> Iterator[tuple[slice, Array, Array | float]]:
        for start in range(0, len(X), CHUNK_ROWS):
            chunk = slice(start, start + CHUNK_ROWS)
            yield chunk, *self.features(X[chunk])

    def _moments(self, X: Array) -> Array:
        """The mean, the variance of Φw, and the variance left out."""
        moments = np.empty((3, len(X)))
        for chunk, phi, rest in self._chunks(X):
            moments[:2, chunk] = phi @ self.weights.mean, self.weights.variance(phi)
            moments[2, chunk] = rest
        return moments

    def predict(self, X: Array) -> Conditional:
        mean, variance, rest = self._moments(X)
        return Conditional(mean, variance + rest, self.quad, len(self.rows))

    def leave_one_out(self) -> Conditional:
        mean, variance, rest = self._moments(self.rows.X)
        y, total = self.rows.y, self.noise + rest
        precision = np.maximum(1 - variance / total, 1e-15) / total
        return left_out(y, (y - mean) / total, precision, self.noise, self.quad)
