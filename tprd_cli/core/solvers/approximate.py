"""The approximate solver: hyperparameters from small blocks, predictions without an n×n matrix."""

import numpy as np

from tprd_cli.core import linalg
from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.covariance import Process
from tprd_cli.core.inducing import pivoted_cholesky
from tprd_cli.core.kernels.base import squared_norms
from tprd_cli.core.solvers.base import Posterior, Rows
from tprd_cli.core.solvers.lowrank import Features, LowRankPosterior
from tprd_cli.core.solvers.neighbours import NeighbourPosterior

CANDIDATES = 1000
MAX_INDUCING = 500


def blocks(coordinates: Array, count: int, size: int, rng: np.random.Generator) -> list[Indices]:
    """Disjoint blocks of neighbouring rows.

    If they are too narrow to show the length-scale, the last is spread over the whole table.
    """
    norms = squared_norms(coordinates)
    count = min(count, len(norms) // size)
    taken: list[Indices] = []
    reaches: list[float] = []
    for place in range(count):
        free = np.flatnonzero(np.isfinite(norms))
        if 0 < place == count - 1 and np.median(reaches) < 0.5:
            block = rng.choice(free, size, replace=False)
        else:
            centre = coordinates[rng.choice(free)]
            distances = norms - 2 * (coordinates @ centre)
            block = np.argpartition(distances, size - 1)[:size]
            reaches.append(distances[block[-1]] + centre @ centre)
        norms[block] = np.inf
        taken.append(np.sort(block))
    return taken


def approximate_posterior(process: Process, rows: Rows) -> Posterior:
    """Inducing points where a few hundred span the curve; otherwise nearest neighbours."""
    features = _inducing_features(process, rows)
    if features is None:
        return NeighbourPosterior(process, rows)
    return LowRankPosterior(features, process, rows)


def _inducing_features(process: Process, rows: Rows) -> Features | None:
    """Φ = K(X, Z) L⁻ᵀ, with Z picked by a pivoted Cholesky factorisation of a sample of K."""
    noise = float(np.median(rows.noise(process)))
    sample = rows.X[np.random.default_rng(0).permutation(len(rows))[:CANDIDATES]]
    gram = process.matrix(sample, sample)
    negligible = max(1e-3 * noise, 1e-12 * float(gram.diagonal().max()))
    order, cholesky = pivoted_cholesky(gram, negligible)
    rank = min(cholesky.shape[1], MAX_INDUCING)
    inducing = sample[order[:rank]]
    rest = process.diagonal(sample[order[rank:]])
    rest -= squared_norms(cholesky[rank:, :rank])
    if len(rest) and rest.mean() > 0.02 * noise:
        return None
    whitener = linalg.invert_triangle(cholesky[:rank, :rank].copy("F"))

    def features(X: Array) -> tuple[Array, Array]:
        phi = linalg.triangular_product(whitener, process.matrix(inducing, X)).T
        return phi, np.maximum(process.diagonal(X) - np.vecdot(phi, phi), 0.0)

    return features
