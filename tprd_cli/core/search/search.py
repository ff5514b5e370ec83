"""Takes starts through a table of stages, to the hyperparameters of highest posterior density."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.covariance import Process
from tprd_cli.core.likelihoods import Misfit, ProfileScale
from tprd_cli.core.priors import Normal, Prior
from tprd_cli.core.problem import Problem
from tprd_cli.core.search.objective import Loss
from tprd_cli.core.search.optimizers import Optimum, descend, newton
from tprd_cli.core.search.stages import Stage
from tprd_cli.core.search.starts import Restart
from tprd_cli.core.solvers.base import Solution, Solver
from tprd_cli.core.threads import one_thread

OnStep = Callable[[], object] | None

SAME_BASIN = 8.0  # nats between two points, by the curvature
SETTLED = 0.3  # A change of theta below this leaves the blocks of neighbours much as they are.


class Estimate(NamedTuple):
    """An optimum, with q and ln|Σ| of the n rows that it was found on.

    `curvature` is the average information there, plus the priors' curvature.
    """

    theta: Array
    quad: float
    logdet: float
    n: int
    converged: bool
    curvature: Array | None


@dataclass
class Search:
    """Under the profile likelihood, theta is normalised by the noise: σ stays at one (Eq. 30).

    The priors then apply to amplitudes over σ.
    """

    problem: Problem
    misfit: Misfit
    priors: Sequence[Prior] = ()
    seed: int = 0
    on_step: OnStep = None
    steps: int = field(default=0, init=False)

    def run(
        self, stages: Sequence[Stage], start: Array | None = None, restarts: Sequence[Restart] = ()
    ) -> Estimate:
        """From `start`, or else from the kernel's usual one."""
        first, *later = stages
        best = self._refine(first, [self.starts[0] if start is None else start])
        for propose, margin in restarts:
            with one_thread():
                starts = propose(self.problem, self.starts, self.at_scale(best))
            if starts:
                other = self._refine(
                    first._replace(tolerance=max(first.tolerance, 0.1)), starts, best
                )
                # Compare the NLL per row, because the two fits may have used different blocks.
                if (self._nll(other) + margin) / other.n < self._nll(best) / best.n:
                    is_done = later or (other.converged and first.tolerance >= 0.1)
                    best = other if is_done else self._refine(first, [other.theta])
        for stage in later:
            for _ in range(stage.draws):
                drawn_for, best = best.theta, self._refine(stage, [best.theta])
                if np.abs(best.theta - drawn_for).max() < SETTLED:
                    break
        return best

    def loss_at(self, stage: Stage, theta: Array) -> float:
        return self._loss(stage, theta, self.priors)(theta).value

    def descend(self, stage: Stage) -> Estimate:
        """The paper's way: gradient descent from every hyperparameter at one, with no prior."""
        start = np.zeros(self.problem.covariance.size)
        with self.problem.threads():
            return self._estimate(
                descend(self._loss(stage._replace(tolerance=0.0), start, ()), start)
            )

    @cached_property
    def starts(self) -> list[Array]:
        covariance, rows = self.problem.covariance, self.problem.distinct
        ln_sigma = -0.5 if self.direction is None else -1.2
        starts = covariance.kernel.starts(rows.X, rows.y)
        return [self.normalised(covariance.join(start, ln_sigma)) for start in starts]

    @property
    def direction(self) -> Array | None:
        """The change of theta that scales Σ, where the misfit ignores that scale."""
        is_profile = isinstance(self.misfit, ProfileScale)
        return self.problem.covariance.scale_direction if is_profile else None

    @cached_property
    def bounds(self) -> Array:
        covariance = self.problem.covariance
        is_held = (covariance.noise_direction > 0) & (self.direction is not None)
        return np.where(is_held[:, None], 0.0, covariance.bounds)

    def normalised(self, theta: Array) -> Array:
        if self.direction is None:
            return theta
        return theta - self.problem.covariance.at(theta).ln_sigma * self.direction

    def at_scale(self, estimate: Estimate) -> Array:
        """Its theta, with Σ at the scale that suits a Gaussian best."""
        if self.direction is None:
            return estimate.theta
        return estimate.theta + math.log(estimate.quad / estimate.n) / 2 * self.direction

    def _refine(
        self, stage: Stage, starts: Sequence[Array], known: Estimate | None = None
    ) -> Estimate:
        """Newton's method, from the likeliest start. It stops on the way to a `known` optimum."""

        def is_known(theta: Array, curvature: Array) -> bool:
            if known is None or known.curvature is None:
                return False
            apart = theta - known.theta
            return bool(apart @ (curvature + known.curvature) @ apart / 4 < SAME_BASIN)

        covariance, priors = self.problem.covariance, self.priors
        starts, bounds = [self.normalised(start) for start in starts], self.bounds
        if stage.precision:
            priors = [*priors, Normal(self.starts[0], stage.precision)]
        with one_thread() if stage.blocks else self.problem.threads():
            loss = self._loss(stage, starts[0], priors)
            theta = min(starts, key=lambda start: loss(start).value) if starts[1:] else starts[0]
            if known and np.array_equal(theta, self.starts[0]):  # That start has been followed.
                return known
            for _ in range(7):  # What suited other rows may be too little noise for these.
                optimum = newton(
                    loss,
                    theta,
                    bounds,
                    tolerance=stage.tolerance,
                    negligible=stage.negligible,
                    stop=is_known,
                )
                if math.isfinite(optimum.point.value):
                    break
                theta = self.normalised(
                    theta.clip(*bounds.T) + math.log(10) * covariance.noise_direction
                )
        return self._estimate(optimum)

    def _loss(self, stage: Stage, theta: Array, priors: Sequence[Prior]) -> Loss:
        problem, rounding = self.problem, min(stage.tolerance, 1.0) / 2
        solver: Solver
        if stage.is_scattered:
            order = np.random.default_rng(self.seed).permutation(len(problem.distinct))
            solver = problem.block_solver([np.sort(order[: stage.block_rows])], rounding)
        elif stage.blocks:
            blocks = problem.blocks(theta, stage.blocks, stage.block_rows, self.seed)
            solver = problem.block_solver(blocks, rounding)
        else:
            solver = problem.exact_solver(rounding)

        def counted(process: Process) -> Solution:
            if self.on_step:
                self.on_step()
            return solver(process)

        return Loss(problem.covariance, counted, self.misfit, priors)

    def _estimate(self, optimum: Optimum) -> Estimate:
        self.steps += optimum.steps
        quad, logdet, n = optimum.point.details or (1.0, math.inf, len(self.problem.rows))
        return Estimate(optimum.point.theta, quad, logdet, n, optimum.converged, optimum.curvature)

    def _nll(self, estimate: Estimate) -> float:
        return self.misfit.misfit(estimate.quad, estimate.n) + estimate.logdet / 2
