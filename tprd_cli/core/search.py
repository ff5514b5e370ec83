"""The search for the best hyperparameters."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.kernels.base import LN_MAX_AMPLITUDE
from tprd_cli.core.likelihood import Likelihood
from tprd_cli.core.models import Misfit
from tprd_cli.core.optimizers import Objective, Optimum, Point, descend, newton
from tprd_cli.core.problem import Problem
from tprd_cli.core.solvers.base import Solver

START_LN_NOISE = -1.2


@dataclass
class Search:
    """With `free_scale`, the misfit ignores Σ's scale, and σ stays at one (Eq. 30)."""

    problem: Problem
    misfit: Misfit
    free_scale: bool
    seed: int = 0
    on_step: Callable[[], object] | None = None
    steps: int = field(default=0, init=False)
    rows_used: int = field(default=0, init=False)

    def objective(self, solver: Solver) -> Objective:
        likelihood = Likelihood(solver, self.misfit)

        def counted(theta: Array) -> Point:
            if self.on_step:
                self.on_step()
            return likelihood(theta)

        return counted

    def refine(self, solver: Solver, theta: Array, tolerance: float) -> Optimum:
        noise = (0.0, 0.0) if self.free_scale else (-LN_MAX_AMPLITUDE, LN_MAX_AMPLITUDE)
        bounds = np.vstack([self.problem.kernel.bounds, noise])
        optimum = newton(self.objective(solver), theta, bounds, tolerance=tolerance)
        self.steps += optimum.steps
        return optimum

    def starts(self) -> list[Array]:
        kernel, rows = self.problem.kernel, self.problem.distinct
        starts = kernel.starts(rows.X, rows.y)
        if self.free_scale and kernel.scaling is not None:
            return [np.append(start - START_LN_NOISE * kernel.scaling, 0.0) for start in starts]
        return [np.append(start, START_LN_NOISE) for start in starts]

    def solver(self, theta: Array) -> Solver:
        if self.problem.is_exact:
            return self.problem.exact_solver()
        return self.problem.block_solver(self.problem.blocks(theta, 24, 250, self.seed))

    def by_newton(self) -> tuple[Optimum, Solver]:
        starts = self.starts()
        solver = self.solver(starts[0])
        objective = self.objective(solver)
        theta = min(starts, key=lambda start: objective(start).value)
        if not self.problem.is_exact:
            theta = self.refine(solver, theta, 1.0).theta
            solver = self.solver(theta)
        return self.refine(solver, theta, 1e-5), solver

    def by_descent(self) -> tuple[Optimum, Solver]:
        start = np.zeros(len(self.problem.kernel.names) + 1)
        solver = self.solver(start)
        optimum = descend(self.objective(solver), start)
        self.steps += optimum.steps
        return optimum, solver
