"""What all past rows say about the curve, held at a bounded number of support points.

This is the information form of a filter. It holds none of the prior, so it serves any θ. A Kalman
filter's covariance mixes data and prior, and so keeps the kernel of its first batch for good.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import lapack

from tprd_cli.core.arrays import Array
from tprd_cli.core.inducing import pivoted_cholesky
from tprd_cli.core.linalg import invert_triangle
from tprd_cli.stream.process import NUGGET, Particle, factorise, log_normal, whiten

# A row joins the support if the support leaves more than this share of the noise variance
# unexplained there. Ten thousand rows at one place could just tell the difference.
MAX_UNEXPLAINED = 1e-4
NO_DATA_VARIANCE = 1e6  # times the prior variance; it stands for infinity where no row has been
THIN_TO = 0.9  # of the capacity, so that thinning is rare


@dataclass(frozen=True)
class InformationState:
    """The rows so far tell as much about f as one observation z = U f(support) + N(0, I).

    `root` is the upper triangle [[U, z], [0, ·]]. `resolution` is the variance that the support
    left unexplained when it was last thinned.
    """

    support: Array
    root: Array
    resolution: float = 0.0

    @classmethod
    def empty(cls, support: Array) -> Self:
        return cls(support, np.zeros((len(support) + 1,) * 2))

    def with_rows(self, particle: Particle, X: Array, y: Array, capacity: int | None) -> Self:
        """Adds a batch. The support follows the data up to `capacity` points; None fixes it."""
        A, Q = particle.conditional(self.support, X)
        information = self
        if capacity is not None:
            rounding = 10 * NUGGET * particle.variance(X).max()
            tolerance = max(self.resolution, MAX_UNEXPLAINED * particle.noise, rounding)
            if Q.diagonal().max() > tolerance:
                order, factor = pivoted_cholesky(Q, tolerance)
                information = self._extended(X[order[: factor.shape[1]]])
                A, Q = particle.conditional(information.support, X)
        information = information._observed(A, y, factorise(Q, particle.noise))
        if capacity is not None and len(information.support) > capacity:
            return information._thinned(particle, max(1, int(THIN_TO * capacity)))
        return information

    def observations(self, particle: Particle) -> tuple[Array, Array]:
        """The same as noisy values of f(support): U⁻¹z, and the lower triangle of (U'U)⁻¹."""
        size = len(self.support)
        # U is singular where no row has been near; there the noise is vast instead of infinite.
        vague = np.eye(size, size + 1, order="F") / np.sqrt(
            NO_DATA_VARIANCE * particle.variance(self.support).max()
        )
        root, *_ = lapack.dtpqrt(size, min(32, size), self.root, vague, overwrite_b=True)
        inverse = invert_triangle(root[:-1, :-1].T.copy("F"))
        values = root[:-1, -1] @ inverse
        return values, lapack.dlauum(inverse, lower=True, overwrite_c=True)[0]

    def rescaled(self, support: Array, shift: float, stretch: float, trust: float) -> Self:
        """In new units: about (f − shift)/stretch at `support`, with its precision times trust²."""
        U, z = self.root[:, :-1], self.root[:, -1]
        root = trust * np.column_stack([stretch * U, z - shift * U.sum(axis=1)])
        return type(self)(support, root, self.resolution / stretch**2)

    def _observed(self, A: Array, y: Array, L: Array) -> Self:
        """Adds y = A f(support) + N(0, LL'), by updating the QR factorisation."""
        rows = whiten(L, np.column_stack([A, y]))
        root, *_ = lapack.dtpqrt(0, min(32, len(self.root)), self.root, rows)
        return replace(self, root=root)

    def _extended(self, points: Array) -> Self:
        root = np.pad(self.root, (len(points), 0))
        return replace(self, support=np.vstack([points, self.support]), root=root)

    def _thinned(self, particle: Particle, size: int) -> Self:
        """Keeps the points that best explain the others, and hands them what the others knew."""
        order, factor = pivoted_cholesky(particle.covariance(self.support), 0.0)
        kept = self.support[order[:size]]
        A, Q = particle.conditional(kept, self.support)
        U, z = self.root[:-1, :-1], self.root[:-1, -1]
        thinned = self.empty(kept)._observed(U @ A, z, factorise(U @ Q @ U.T, 1.0))
        return replace(thinned, resolution=float(factor[size, size] ** 2))


class SupportPosterior:
    """Exact regression under one θ, on the `observations` of an information state."""

    def __init__(self, particle: Particle, support: Array, values: Array, noise: Array) -> None:
        self.particle, self.support = particle, support
        covariance = particle.covariance(support)
        covariance += noise
        self.L = factorise(covariance)
        self.white = whiten(self.L, values)
        self.log_evidence = log_normal(self.L, self.white)

    def curve(self, X: Array) -> tuple[Array, Array]:
        """The mean and variance of f at each row."""
        V = whiten(self.L, self.particle.cross(self.support, X))
        variance = self.particle.variance(X) - np.einsum("ij,ij->j", V, V)
        return self.white @ V, np.maximum(variance, 0.0)

    def joint(self, X: Array) -> tuple[Array, Array]:
        """The mean and covariance of new observations at these rows."""
        V = whiten(self.L, self.particle.cross(self.support, X))
        covariance = self.particle.covariance(X) - V.T @ V
        covariance.flat[:: len(X) + 1] += self.particle.noise
        return self.white @ V, covariance

    def log_likelihood(self, X: Array, y: Array) -> float:
        """ln p(y | past rows, θ)."""
        mean, covariance = self.joint(X)
        L = factorise(covariance)
        return log_normal(L, whiten(L, y - mean))
