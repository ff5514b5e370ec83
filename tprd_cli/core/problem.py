"""Rows and a covariance, with the solver that suits them."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.covariance import Covariance
from tprd_cli.core.kernels import Kernel
from tprd_cli.core.kernels.linear import Linear
from tprd_cli.core.solvers.approximate import Predictor
from tprd_cli.core.solvers.base import Posterior, Rows, Solver
from tprd_cli.core.solvers.blocks import blocks
from tprd_cli.core.solvers.dense import Dense, DensePosterior
from tprd_cli.core.solvers.independent import Independent
from tprd_cli.core.solvers.lowrank import LowRank, LowRankPosterior
from tprd_cli.core.solvers.repeats import Repeats, RepeatsPosterior
from tprd_cli.core.threads import threads_for
from tprd_cli.errors import InputError

APPROXIMATE_ABOVE = 3000  # distinct rows
MAX_EXACT_ROWS = 20_000
BLOCK_ROWS = 250


def choose_solver(kernel: Kernel, distinct: int, choice: str) -> str:
    """`exact` or `approximate`, for this many distinct rows and one of the settings' choices."""
    if isinstance(kernel, Linear):
        return "exact"
    if choice == "exact" and distinct > MAX_EXACT_ROWS:
        gigabytes = 8 * distinct**2 * (1 + kernel.factor_count) / 1e9
        raise InputError(
            f"An exact fit of {distinct:,} distinct rows would need {gigabytes:,.0f} GB of memory: "
            f"the limit is {MAX_EXACT_ROWS:,} rows, so use the approximate solver."
        )
    if choice == "auto":
        return "exact" if distinct <= APPROXIMATE_ABOVE else "approximate"
    return choice if distinct > BLOCK_ROWS else "exact"  # A single block is an exact fit.


@dataclass(frozen=True)
class Problem:
    covariance: Covariance
    rows: Rows
    solver: str = "exact"
    predictor: Predictor = Predictor()  # of the approximate solver

    def on(self, rows: Indices) -> "Problem":
        some = Problem(self.covariance, self.rows[rows], predictor=self.predictor)
        return replace(
            some, solver=choose_solver(self.covariance.kernel, len(some.distinct), "auto")
        )

    @cached_property
    def repeats(self) -> Repeats:
        return Repeats(self.rows)

    @property
    def distinct(self) -> Rows:
        return self.repeats.merged

    @property
    def is_exact(self) -> bool:
        return self.solver == "exact"

    @property
    def has_free_scale(self) -> bool:
        """Whether every multiple of Σ is in the model too, so that the best is in closed form."""
        return self.covariance.scale_direction is not None and self.rows.known_noise is None

    @property
    def is_low_rank(self) -> bool:
        """Whether to work with the columns, since K's rank is well below its size."""
        rows, columns = self.rows.X.shape
        return isinstance(self.covariance.kernel, Linear) and 2 * columns < rows

    @property
    def is_dense(self) -> bool:
        return self.is_exact and not self.is_low_rank

    def threads(self) -> AbstractContextManager[object]:
        return threads_for(len(self.distinct) if self.is_dense else self.predictor.rows)

    def exact_solver(self, rounding: float = 0.0) -> Solver:
        kernel = self.covariance.kernel
        if self.is_low_rank and isinstance(kernel, Linear):
            return LowRank(self.rows, kernel.membership)
        solver = Dense(self.distinct, kernel.factor_count, rounding=rounding)
        return Independent([solver, self.repeats]) if self.repeats.count else solver

    def blocks(self, theta: Array, count: int, size: int, seed: int) -> list[Indices]:
        """Indices of distinct rows, which are neighbours as the kernel sees them."""
        coordinates = self.covariance.at(theta).coordinates(self.distinct.X)
        return blocks(coordinates, count, min(size, len(coordinates)), np.random.default_rng(seed))

    def block_solver(self, blocks: Sequence[Indices], rounding: float = 0.0) -> Solver:
        """Takes the blocks as independent, and ignores all other rows."""
        factor_count = self.covariance.kernel.factor_count
        parts: list[Solver] = [
            Dense(self.distinct[block], factor_count, rounding=rounding / len(blocks) ** 0.5)
            for block in blocks
        ]
        if self.repeats.count:
            repeats = Repeats(self.rows[np.isin(self.repeats.index, np.concatenate(blocks))])
            parts += [repeats] if repeats.count else []
        return Independent(parts)

    def posterior(self, theta: Array) -> Posterior:
        process, rows = self.covariance.at(theta), self.distinct
        posterior: Posterior
        if self.is_low_rank:
            posterior = LowRankPosterior(lambda X: (process.coordinates(X), 0.0), process, rows)
        elif self.is_exact:
            posterior = DensePosterior(process, rows)
        else:
            posterior = self.predictor.posterior(process, rows)
        return (
            RepeatsPosterior(posterior, self.repeats, process) if self.repeats.count else posterior
        )
