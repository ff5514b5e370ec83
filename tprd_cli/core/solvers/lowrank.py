"""Solvers for K = ΦΦ' with few columns in Φ: O(nD²), never an n×n matrix."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from tprd_cli.core import linalg
from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.covariance import Process
from tprd_cli.core.solvers.base import ALL, Conditional, Derivatives, Rows, Solution, left_out

Features = Callable[[Array], tuple[Array, Array | float]]
"""X ↦ Φ, and the variance of the curve that Φ leaves out."""

CHUNK_ROWS = 1024


class Weights:
    """The posterior of w in y = Φw + noise, w ~ N(0, I), from Φ'N⁻¹Φ and Φ'N⁻¹y."""

    def __init__(self, gram: Array, moment: Array) -> None:
        cholesky = linalg.cholesky(np.asfortranarray(gram + np.eye(len(gram))))
        self.logdet = linalg.log_determinant(cholesky)
        self.mean = linalg.solve(cholesky, moment)
        self.whitener = np.tril(linalg.invert_triangle(cholesky))

    def variance(self, features: Array) -> Array:
        whitened = features @ self.whitener.T
        variance: Array = np.vecdot(whitened, whitened)
        return variance


class LowRank:
    """The exact solver for a linear kernel. `membership` says which ℓ each column has."""

    def __init__(self, rows: Rows, membership: Array) -> None:
        self.rows, self.membership = rows, membership
        self.noise_theta: Array | None = None

    def _whiten(self, process: Process) -> None:
        """All the work that is O(nD²). It is done again only when the noise changes."""
        noise = self.rows.noise(process)
        self.X, self.y = self.rows.X / np.sqrt(noise)[:, None], self.rows.y / np.sqrt(noise)
        self.slopes, self.noise_theta = self.rows.noise_slopes(process), process.noise_theta
        self.gram, self.moment = self.X.T @ self.X, self.X.T @ self.y
        self.gram_slopes = np.array([self.X.T * slope @ self.X for slope in self.slopes.T])
        self.logdet = float(np.log(noise).sum())

    def __call__(self, process: Process) -> Solution:
        if self.noise_theta is None or (self.noise_theta != process.noise_theta).any():
            self._whiten(process)
        scales = process.coordinates(np.ones(len(self.gram)))
        weights = Weights(self.gram * np.outer(scales, scales), scales * self.moment)
        w = weights.mean
        residual = self.y - self.X @ (scales * w)

        def derivatives() -> Derivatives:
            # In units of the noise, Σ⁻¹y is the residual r, Φ'r = w, and Σ⁻¹ = I − Φ cov(w) Φ'.
            covariance = weights.whitener.T @ weights.whitener
            learned = np.eye(len(w)) - covariance
            by_ell = -2 * w[:, None] * self.membership  # V = [Φ by_ell, by_noise]
            by_noise = residual[:, None] * self.slopes
            projected = scales[:, None] * (self.X.T @ by_noise)
            mixed = by_ell.T @ covariance @ projected
            of_noise = by_noise.T @ by_noise - projected.T @ covariance @ projected
            information = np.block([[by_ell.T @ learned @ by_ell, mixed], [mixed.T, of_noise]])
            leverages = np.tensordot(self.gram_slopes, covariance * np.outer(scales, scales))
            traces = -2 * learned.diagonal() @ self.membership, self.slopes.sum(axis=0) - leverages
            of_quad = np.append(-w @ by_ell, -residual @ by_noise)
            return Derivatives(of_quad, np.concatenate(traces), information)

        quad = float(residual @ residual + w @ w)
        return Solution(quad, weights.logdet + self.logdet, len(self.y), derivatives)


class LowRankPosterior:
    """What the features leave out counts as noise of that row (Snelson and Ghahramani 2006)."""

    def __init__(
        self, features: Features, process: Process, rows: Rows, *, keeps_features: bool = False
    ) -> None:
        self.features, self.rows, self.noise = features, rows, rows.noise(process)
        moments, width = np.zeros((1, 1)), features(rows.X[:1])[0].shape[1]
        self.kept_features = np.empty((len(rows) * keeps_features, width))
        for chunk, phi, rest in self._chunks(rows.X):
            if keeps_features:
                self.kept_features[chunk] = phi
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

    def mean(self, X: Array) -> Array:
        return np.concatenate([phi @ self.weights.mean for _, phi, _ in self._chunks(X)])

    def predict(self, X: Array) -> Conditional:
        mean, variance, rest = self._moments(X)
        return Conditional(mean, variance + rest, self.quad, len(self.rows))

    def explained(self, X: Array, mix: Array | None = None) -> Array:
        """V, where the curve at X has the covariance K − V'V; or V·mix."""
        phi = self.features(X)[0].T
        explained: Array = self._learned @ (phi if mix is None else phi @ mix)
        return explained

    @cached_property
    def _learned(self) -> Array:
        """A root of I − cov(w)."""
        variances, axes = np.linalg.eigh(self.weights.whitener.T @ self.weights.whitener)
        root: Array = (axes * np.sqrt(np.maximum(1 - variances, 0))).T
        return root

    def leave_one_out(self, which: Indices | slice = ALL) -> Conditional:
        mean, variance, rest = self._moments(self.rows.X[which])
        y, noise = self.rows.y[which], self.noise[which]
        total = noise + rest
        precision = np.maximum(1 - variance / total, 1e-15) / total
        return left_out(y, (y - mean) / total, precision, noise, self.quad, len(self.rows))
