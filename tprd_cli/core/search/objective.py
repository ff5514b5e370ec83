"""A solver, a likelihood and priors, joined into the function that an optimiser minimises."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.covariance import Covariance
from tprd_cli.core.likelihoods import Misfit
from tprd_cli.core.priors import Prior
from tprd_cli.core.search.optimizers import Point
from tprd_cli.core.solvers.base import Solver


@dataclass(frozen=True)
class Loss:
    """The negative log marginal likelihood plus the priors' penalties.

    It is infinite where Σ is singular to rounding.
    """

    covariance: Covariance
    solver: Solver
    misfit: Misfit
    priors: Sequence[Prior] = ()

    def __call__(self, theta: Array) -> Point:
        try:
            solution = self.solver(self.covariance.at(theta))
        except np.linalg.LinAlgError:
            return Point.infeasible(theta)
        if not 0 < solution.quad < math.inf:
            return Point.infeasible(theta)
        penalties = [prior.penalty(theta) for prior in self.priors]

        def derivatives() -> tuple[Array, Array]:
            """The gradient, and the average-information matrix (Gilmour et al. 1995)."""
            by_quad, by_logdet, information = solution.derivatives()
            first, second = self.misfit.slopes(solution.quad, solution.n)
            gradient = first * by_quad + by_logdet / 2
            curvature = first * information + second * by_quad[:, None] * by_quad
            for penalty in penalties:
                gradient += penalty.gradient
                curvature.flat[:: len(theta) + 1] += penalty.curvature
            return gradient, curvature

        value = self.misfit.misfit(solution.quad, solution.n) + solution.logdet / 2
        value += sum(penalty.value for penalty in penalties)
        return Point(theta, value, derivatives, solution[:3])
