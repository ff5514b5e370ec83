"""Prediction from the nearest rows alone, for large tables."""

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.covariance import Process
from tprd_cli.core.solvers.base import Conditional, Rows

NEIGHBOURS = 64
STACKED = 12  # Neighbourhoods factorised at once; together they fit the cache.
SEARCHED = 4800


class NeighbourPosterior:
    """Each row has its own q, so a Student-t model widens its intervals where data are rough."""

    def __init__(self, process: Process, rows: Rows) -> None:
        from scipy.spatial import KDTree

        self.process, self.rows, self.noise = process, rows, rows.noise(process)
        self.count = min(NEIGHBOURS, len(rows) - 1)
        self.tree = KDTree(process.coordinates(rows.X), leafsize=32)

    def mean(self, X: Array) -> Array:
        return self.predict(X).mean

    def predict(self, X: Array) -> Conditional:
        return self._conditional(X, skip=0)

    def leave_one_out(self) -> Conditional:
        return self._conditional(self.rows.X, skip=1)  # A row's nearest is the row itself.

    def _conditional(self, X: Array, skip: int) -> Conditional:
        moments = np.empty((3, len(X)))
        ranks = list(range(1 + skip, 1 + skip + self.count))
        for first in range(0, len(X), SEARCHED):
            some, out = X[first : first + SEARCHED], moments[:, first : first + SEARCHED]
            _, nearest = self.tree.query(self.process.coordinates(some), ranks)
            for start in range(0, len(some), STACKED):
                stack = slice(start, start + STACKED)
                out[:, stack] = self._given(some[stack], nearest[stack])
        mean, variance, quad = moments
        return Conditional(mean, np.maximum(variance, 0.0), quad, self.count)

    def _given(self, X: Array, nearest: Indices) -> tuple[Array, Array, Array]:
        """With k and y as two more rows of Σ, the Cholesky factor's last rows are L⁻¹k and L⁻¹y."""
        points = np.concatenate([self.rows.X[nearest], X[:, None], X[:, None]], axis=1)
        bordered = self.process.matrix(points, points)
        bordered[:, -1, :-2] = self.rows.y[nearest]
        diagonal = np.einsum("...ii->...i", bordered)
        diagonal[:, :-2] += self.noise[nearest]
        diagonal[:, -2:] = 1e300  # Any value serves that keeps the whole positive definite.
        cholesky = np.linalg.cholesky(bordered)
        k, y = cholesky[:, -2, :-2], cholesky[:, -1, :-2]
        variance = self.process.diagonal(X) - np.vecdot(k, k)
        return np.vecdot(k, y), variance, np.vecdot(y, y)
