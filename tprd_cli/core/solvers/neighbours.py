"""Prediction from the nearest rows alone, for large tables."""

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.kernels import Kernel
from tprd_cli.core.solvers.base import Conditional, Rows, noise_variance

NEIGHBOURS = 64
STACKED = 12  # Neighbourhoods factorised at once; together they fit the cache.
SEARCHED = 4800


class NeighbourPosterior:
    """Each row has its own q, so a Student-t model widens its intervals where data are rough."""

    def __init__(self, kernel: Kernel, rows: Rows, theta: Array) -> None:
        from scipy.spatial import KDTree

        self.kernel, self.rows, self.theta = kernel, rows, theta[:-1]
        self.noise = noise_variance(theta) * rows.noise
        self.count = min(NEIGHBOURS, len(rows) - 1)
        self.tree = KDTree(kernel.coordinates(self.theta, rows.X), leafsize=32)

    def predict(self, X: Array) -> Conditional:
        return self._conditional(X, skip=0)

    def leave_one_out(self) -> Conditional:
        return self._conditional(self.rows.X, skip=1)  # A row's nearest is the row itself.

    def _conditional(self, X: Array, skip: int) -> Conditional:
        moments = np.empty((3, len(X)))
        ranks = list(range(1 + skip, 1 + skip + self.count))
        for first in range(0, len(X), SEARCHED):
            some, out = X[first : first + SEARCHED], moments[:, first : first + SEARCHED]
            _, nearest = self.tree.query(self.kernel.coordinates(self.theta, some), ranks)
            for start in range(0, len(some), STACKED):
                stack = slice(start, start + STACKED)
                out[:, stack] = self._given(some[stack], nearest[stack])
        mean, variance, quad = moments
        return Conditional(mean, np.maximum(variance, 0.0), quad, self.count)

    def _given(self, X: Array, nearest: Indices) -> tuple[Array, Array, Array]:
        """With k and y as two more rows of Σ, the factor's last rows are L⁻¹k and L⁻¹y."""
        points = np.concatenate([self.rows.X[nearest], X[:, None], X[:, None]], axis=1)
        bordered = self.kernel.matrix(self.theta, points, points)
        bordered[:, -1, :-2] = self.rows.y[nearest]
        diagonal = np.einsum("...ii->...i", bordered)
        diagonal[:, :-2] += self.noise[nearest]
        diagonal[:, -2:] = 1e300  # Any value serves that keeps the whole positive definite.
        factor = np.linalg.cholesky(bordered)
        k, y = factor[:, -2, :-2], factor[:, -1, :-2]
        variance = self.kernel.diagonal(self.theta, X) - np.vecdot(k, k)
        return np.vecdot(k, y), variance, np.vecdot(y, y)
