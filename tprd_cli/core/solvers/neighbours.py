"""Prediction from the nearest rows, for large tables."""

from collections.abc import Callable

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.covariance import Process
from tprd_cli.core.solvers.base import ALL, Conditional, Rows
from tprd_cli.core.solvers.lowrank import LowRankPosterior

NEIGHBOURS = 64
# To leave out more rows than this, half of the neighbours serve. That takes a third of the time,
# and moves the RMSE on real tables by 1% or less.
MANY_LEFT_OUT = 3000
STACKED_CELLS = 50_000  # of the neighbourhoods that are factorised at once; they fit the cache
SEARCHED = 4800
MAIN_AXES, MIXED_AXES = 10, 3  # A tree of more dimensions is no faster than a scan.


class NeighbourPosterior:
    """Each row has its own q, so a Student-t model widens its intervals where data are rough.

    With an `overall` posterior, which sees trends and categories, the neighbours model only what
    its features leave out, K − ΦΦ' (Sang and Huang 2012).
    """

    def __init__(
        self, process: Process, rows: Rows, overall: LowRankPosterior | None = None
    ) -> None:
        from scipy.spatial import KDTree

        self.process, self.rows, self.overall = process, rows, overall
        self.noise, self.residuals = rows.noise(process), rows.y
        if overall:
            self.residuals = rows.y - overall.kept_features @ overall.weights.mean
        self.count = min(NEIGHBOURS, len(rows) - 1)
        self.located, self.slack = _location(process, rows.X)
        self.tree = KDTree(self.located(rows.X), leafsize=32)

    def mean(self, X: Array) -> Array:
        return self.predict(X).mean

    def predict(self, X: Array) -> Conditional:
        return self._conditional(X, None, self.count)

    def leave_one_out(self, which: Indices | slice = ALL) -> Conditional:
        own = np.arange(len(self.rows))[which]
        count = self.count // 2 if len(own) > MANY_LEFT_OUT else self.count
        return self._conditional(self.rows.X[which], own, count)

    def _conditional(self, X: Array, own: Indices | None, count: int) -> Conditional:
        """From `count` neighbours. If X are training rows, `own` are their places."""
        moments = np.empty((3, len(X)))
        for first in range(0, len(X), SEARCHED):
            chunk = slice(first, first + SEARCHED)
            moments[:, chunk] = self._of_chunk(X[chunk], None if own is None else own[chunk], count)
        return Conditional(moments[0], moments[1], moments[2], count)

    def _of_chunk(self, X: Array, own: Indices | None, count: int) -> Array:
        ranks = range(1, count + 1 + (own is not None))
        _, nearest = self.tree.query(self.located(X), list(ranks), eps=self.slack)
        if own is not None:  # Among equal distances, a row need not be its own nearest.
            others = np.argsort(nearest == own[:, None], axis=1, kind="stable")[:, :-1]
            nearest = np.take_along_axis(nearest, others, axis=1)
        phi, prior = (
            self.overall.features(X) if self.overall else (X[:, :0], self.process.diagonal(X))
        )
        moments, stacked = np.empty((3, len(X))), STACKED_CELLS // count**2
        for start in range(0, len(X), stacked):
            stack = slice(start, start + stacked)
            moments[:, stack] = self._given(X[stack], phi[stack], nearest[stack])
        moments[1] = np.maximum(prior - moments[1], 0.0)
        if self.overall:
            weights = self.overall.weights
            mean, variance = phi @ weights.mean, weights.variance(phi)
            if own is not None:  # The weights have seen the row, by this leverage.
                leverage = np.minimum(variance / (self.noise[own] + prior), 1 - 1e-9)
                mean -= self.residuals[own] * leverage / (1 - leverage)
                variance /= 1 - leverage
            moments[0] += mean
            # The neighbours make up for the weights' error as far as they explain the rest.
            moments[1] += variance * (moments[1] + 1e-100) / (prior + 1e-100)
        return moments

    def _given(self, X: Array, phi: Array, nearest: Indices) -> tuple[Array, Array, Array]:
        """The mean, the variance that is explained, and q.

        With k and y as two more rows of Σ, the Cholesky factor's last rows are L⁻¹k and L⁻¹y.
        """
        points = np.concatenate([self.rows.X[nearest], X[:, None], X[:, None]], axis=1)
        bordered = self.process.matrix(points, points)
        diagonal = np.einsum("...ii->...i", bordered)
        diagonal[:, :-2] = self.process.diagonal(points[:, :-2]) + self.noise[nearest]
        if self.overall:
            features = np.concatenate([self.overall.kept_features[nearest], phi[:, None]], axis=1)
            bordered[:, :-1, :-1] -= features @ features.mT
        bordered[:, -1, :-2] = self.residuals[nearest]
        diagonal[:, -2:] = 1e300  # Any value serves that keeps the whole positive definite.
        cholesky = np.linalg.cholesky(bordered)
        k, y = cholesky[:, -2, :-2], cholesky[:, -1, :-2]
        return np.vecdot(k, y), np.vecdot(k, k), np.vecdot(y, y)


def _location(process: Process, X: Array) -> tuple[Callable[[Array], Array], float]:
    """The kernel's coordinates on their principal axes, and the slack that a search may take.

    Many minor axes, such as a category's, are mixed at random into a few, which keeps distances
    on average (Johnson and Lindenstrauss 1984).
    """
    rng = np.random.default_rng(0)
    sample = process.coordinates(X[rng.permutation(len(X))[:5000]])
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(sample.T)))
    axes, slack = axes[:, variances >= 1e-12 * variances[-1]], 0.0
    if axes.shape[1] > MAIN_AXES + MIXED_AXES:
        minor = axes[:, :-MAIN_AXES]
        mixed = minor @ rng.normal(size=(minor.shape[1], MIXED_AXES)) / MIXED_AXES**0.5
        axes, slack = np.hstack([mixed, axes[:, -MAIN_AXES:]]), 1.5

    def located(X: Array) -> Array:
        chunks = np.array_split(X, len(X) // SEARCHED + 1)
        return np.concatenate([process.coordinates(chunk) @ axes for chunk in chunks])

    return located, slack
