"""The ways to predict from a large table without an n×n matrix."""

from dataclasses import dataclass

import numpy as np

from tprd_cli.core import linalg
from tprd_cli.core.arrays import Array
from tprd_cli.core.covariance import Process
from tprd_cli.core.inducing import pivoted_cholesky
from tprd_cli.core.kernels.base import squared_norms
from tprd_cli.core.solvers.base import Posterior, Rows
from tprd_cli.core.solvers.dense import DensePosterior
from tprd_cli.core.solvers.lowrank import Features, LowRankPosterior
from tprd_cli.core.solvers.neighbours import NeighbourPosterior
from tprd_cli.core.solvers.subset import SubsetPosterior

FEW_POINTS = 500  # If so many span the curve, nothing else is needed.
NEGLIGIBLE = 0.02  # of the noise's variance


@dataclass(frozen=True)
class Predictor:
    """`points` inducing points, and if it `is_local`, each row's neighbours for what they miss.

    Or else, it is exact on a subset of so many `rows`.
    """

    points: int = 0
    is_local: bool = True
    rows: int = 0

    def __str__(self) -> str:
        if self.rows:
            return f"an exact posterior of {self.rows:,} of them"
        parts = [f"{self.points:,} inducing points"] * bool(self.points)
        return " and ".join(parts + ["each row's nearest neighbours"] * self.is_local)

    def posterior(self, process: Process, rows: Rows) -> Posterior:
        if self.rows >= len(rows):
            return DensePosterior(process, rows)
        if self.rows:
            return SubsetPosterior(process, rows, self.rows)
        if not self.points:
            return NeighbourPosterior(process, rows)
        features, _ = inducing_features(process, rows, self.points)
        overall = LowRankPosterior(features, process, rows, keeps_features=self.is_local)
        return NeighbourPosterior(process, rows, overall) if self.is_local else overall


def is_spanned(process: Process, rows: Rows) -> bool:
    """Whether a few inducing points are as good as exact."""
    left_out = inducing_features(process, rows, FEW_POINTS)[1]
    return left_out <= NEGLIGIBLE * float(np.median(rows.noise(process)))


def inducing_features(process: Process, rows: Rows, points: int) -> tuple[Features, float]:
    """Φ = K(X, Z) L⁻ᵀ, with Z picked by a pivoted Cholesky factorisation of a sample of K.

    Also the mean variance that it leaves out.
    """
    noise = float(np.median(rows.noise(process)))
    sample = rows.X[np.random.default_rng(0).permutation(len(rows))[: max(2 * points, 400)]]
    # A rare level needs a point too.
    (unseen,) = np.nonzero(np.ptp(sample, axis=0) == 0)
    sample = np.vstack([sample, rows.X[np.unique(rows.X[:, unseen].argmax(axis=0))]])
    gram = process.matrix(sample, sample)
    negligible = max(1e-3 * noise, 1e-12 * float(gram.diagonal().max()))
    order, cholesky = pivoted_cholesky(gram, negligible)
    rank = min(cholesky.shape[1], points)
    inducing = sample[order[:rank]]
    rest = process.diagonal(sample[order[rank:]]) - squared_norms(cholesky[rank:, :rank])
    whitener = linalg.invert_triangle(cholesky[:rank, :rank].copy("F"))

    def features(X: Array) -> tuple[Array, Array]:
        phi = linalg.triangular_product(whitener, process.matrix(inducing, X)).T
        return phi, np.maximum(process.diagonal(X) - np.vecdot(phi, phi), 0.0)

    return features, float(rest.mean()) if len(rest) else 0.0
