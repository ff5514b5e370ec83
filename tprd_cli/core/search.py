"""The search for the hyperparameters with the highest likelihood."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.kernels.base import LN_MAX_AMPLITUDE
from tprd_cli.core.kernels.linear import Linear
from tprd_cli.core.likelihood import Likelihood
from tprd_cli.core.models import BestScale, Misfit
from tprd_cli.core.optimizers import Optimum, descend, newton, tethered
from tprd_cli.core.problem import BLOCK_ROWS, Problem
from tprd_cli.core.solvers.base import Solution, Solver
from tprd_cli.core.threads import one_thread

WARM_UP_FROM = 600  # rows; from here on, most steps are taken on blocks
FEW_BLOCKS, BLOCKS = 6, 24
PRIOR_SD = 3.0


class Found(NamedTuple):
    """An optimum, with q and ln|Σ| of the n rows that it was found on."""

    theta: Array
    quad: float
    logdet: float
    n: int
    converged: bool


@dataclass
class Search:
    """Where the misfit is `BestScale`, σ stays at one and K is measured against it (Eq. 30)."""

    problem: Problem
    misfit: Misfit
    seed: int = 0
    on_step: Callable[[], object] | None = None
    steps: int = field(default=0, init=False)

    @cached_property
    def direction(self) -> Array | None:
        """The change of theta that scales Σ, where the misfit ignores that scale."""
        scaling = self.problem.kernel.scaling
        if scaling is None or not isinstance(self.misfit, BestScale):
            return None
        return np.append(scaling, 1.0)

    @property
    def is_small(self) -> bool:
        return len(self.problem.distinct) < WARM_UP_FROM or isinstance(self.problem.kernel, Linear)

    def by_newton(self, start: Array | None = None) -> Found:
        problem = self.problem
        starts = self.starts() if start is None else [self.placed(start)]
        if not self.is_small and start is None:
            starts = [self.warmed_up(starts)]
        with problem.threads():
            return self.best_of(self.solver(starts[0]), starts, self.tolerance())

    def one_step(self, start: Array | None) -> Found:
        anchor = self.starts()[0]
        theta = anchor if start is None else self.placed(start)
        with one_thread():
            solver = self.solver(theta) if self.is_small else self.blocks(theta, FEW_BLOCKS)
            return self.refine(solver, theta, np.inf, anchor)

    def by_descent(self) -> Found:
        start = np.zeros(len(self.problem.kernel.names) + 1)
        with self.problem.threads():
            return self._run(self.solver(start), lambda likelihood: descend(likelihood, start))

    def warmed_up(self, starts: list[Array]) -> Array:
        """Fitted on blocks. A first fit tells which rows are neighbours, so they are drawn twice."""
        with one_thread():
            theta = self.best_of(self.blocks(starts[0], FEW_BLOCKS), starts, 2.0, starts[0]).theta
            if self.problem.is_exact:
                theta = self.refine(self.blocks(theta, BLOCKS), theta, 2.0, starts[0]).theta
        return theta

    def tolerance(self) -> float:
        """In nats. Digits that no statistic can feel are bought only where they are cheap."""
        if not self.problem.is_dense:
            return 1e-8 if self.problem.is_exact else 0.5
        cost = (len(self.problem.distinct) / 300) ** 3
        converges_fast = len(self.problem.kernel.names) <= 2
        return min(1e-7 * cost**2 if converges_fast else 2e-3 * cost, 0.1)

    def starts(self) -> list[Array]:
        rows = self.problem.distinct
        ln_sigma = -0.5 if self.direction is None else -1.2
        starts = self.problem.kernel.starts(rows.X, rows.y)
        return [self.placed(np.append(start, ln_sigma)) for start in starts]

    def placed(self, theta: Array) -> Array:
        return theta if self.direction is None else theta - theta[-1] * self.direction

    def solver(self, theta: Array) -> Solver:
        return self.problem.exact_solver() if self.problem.is_exact else self.blocks(theta, BLOCKS)

    def blocks(self, theta: Array, count: int) -> Solver:
        size = min(len(self.problem.distinct) // FEW_BLOCKS, BLOCK_ROWS)
        size = size if self.problem.is_exact else BLOCK_ROWS
        return self.problem.block_solver(self.problem.blocks(theta, count, size, self.seed))

    def best_of(
        self, solver: Solver, starts: list[Array], tolerance: float, anchor: Array | None = None
    ) -> Found:
        """From the likeliest start; of many, from the last too, which is the most detailed."""
        if len(starts) > 1:
            likelihood = Likelihood(solver, self.misfit)
            likeliest = int(np.argmin([likelihood(start).value for start in starts]))
            chosen = {likeliest, len(starts) - 1} if len(starts) > 2 else {likeliest}
            starts = [starts[index] for index in sorted(chosen)]
        found = [self.refine(solver, start, tolerance, anchor) for start in starts]
        return min(found, key=self.value)

    def refine(
        self, solver: Solver, theta: Array, tolerance: float, anchor: Array | None = None
    ) -> Found:
        noise = LN_MAX_AMPLITUDE if self.direction is None else 0.0
        bounds = np.vstack([self.problem.kernel.bounds, (-noise, noise)])

        def optimise(likelihood: Likelihood) -> Optimum:
            objective = likelihood if anchor is None else tethered(likelihood, anchor, PRIOR_SD)
            return newton(objective, theta, bounds, tolerance=tolerance)

        return self._run(solver, optimise)

    def value(self, found: Found) -> float:
        return self.misfit.misfit(found.quad, found.n) + found.logdet / 2

    def _run(self, solver: Solver, optimise: Callable[[Likelihood], Optimum]) -> Found:
        solved: dict[bytes, tuple[float, float, int]] = {}

        def watched(theta: Array) -> Solution:
            if self.on_step:
                self.on_step()
            solution = solver(theta)
            solved[theta.tobytes()] = solution[:3]
            return solution

        optimum = optimise(Likelihood(watched, self.misfit))
        self.steps += optimum.steps
        failed = (1.0, np.inf, len(self.problem.rows))
        return Found(optimum.theta, *solved.get(optimum.theta.tobytes(), failed), optimum.converged)
