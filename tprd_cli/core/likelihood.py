"""A solver and a model, joined into the objective that an optimiser sees."""

import math
from dataclasses import dataclass

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.models import Misfit
from tprd_cli.core.optimizers import Point
from tprd_cli.core.solvers.base import Solver


@dataclass(frozen=True)
class Likelihood:
    """The negative log marginal likelihood; infinite where Σ is singular to rounding."""

    solver: Solver
    model: Misfit

    def __call__(self, theta: Array) -> Point:
        try:
            solution = self.solver(theta)
        except np.linalg.LinAlgError:
            return Point.infeasible(theta)
        if not 0 < solution.quad < math.inf:
            return Point.infeasible(theta)

        def derivatives() -> tuple[Array, Array]:
            """The gradient, and the average-information matrix (Gilmour et al. 1995)."""
            by_quad, by_logdet, information = solution.derivatives()
            first, second = self.model.slopes(solution.quad, solution.n)
            curvature = first * information + second * by_quad[:, None] * by_quad
            return first * by_quad + by_logdet / 2, curvature

        value = self.model.misfit(solution.quad, solution.n) + solution.logdet / 2
        return Point(theta, value, derivatives)
