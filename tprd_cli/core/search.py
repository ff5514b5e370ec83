"""The search for the hyperparameters with the highest likelihood."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.detail import overlooked_detail
from tprd_cli.core.kernels.base import LN_MAX_AMPLITUDE
from tprd_cli.core.likelihood import Likelihood
from tprd_cli.core.models import BestScale, Misfit
from tprd_cli.core.optimizers import Optimum, descend, newton, tethered
from tprd_cli.core.problem import BLOCK_ROWS, Problem
from tprd_cli.core.solvers.base import Solution, Solver
from tprd_cli.core.threads import one_thread

WARM_UP_FROM = 600  # rows; from here on, most steps are taken on blocks
FEW_ROWS = 6  # for each hyperparameter; below it, maximum likelihood makes intervals too narrow
ROUGH_SD, FEW_ROWS_SD = 3.0, 1.0  # of the prior on each log parameter, about its start
REDRAWS = 5
DETAIL_MARGIN = 3.0  # nats; a very short ℓ mimics noise, and must not win by chance
AS_LIKELY = 0.25  # nats
LITTLE_NOISE = 0.05  # of the target's sd; below it, optima are many and tens of nats apart


class Found(NamedTuple):
    """An optimum, with q and ln|Σ| of the n rows that it was found on."""

    theta: Array
    quad: float
    logdet: float
    n: int
    converged: bool

    @property
    def noise_sd(self) -> float:
        """At the best scale of Σ."""
        return float(np.exp(self.theta[-1]) * np.sqrt(self.quad / self.n))


@dataclass
class Search:
    """Where the misfit is `BestScale`, σ stays at one and K is measured against it (Eq. 30)."""

    problem: Problem
    misfit: Misfit
    seed: int = 0
    on_step: Callable[[], object] | None = None
    steps: int = field(default=0, init=False)

    def by_newton(self, start: Array | None = None) -> Found:
        if not self._is_small:
            theta = self._warmed_up() if start is None else self._placed(start)
            with self.problem.threads():
                return self._refine(self._solver(theta), theta, self._tolerance)
        solver = self.problem.exact_solver()
        with one_thread():
            if start is None:
                found = self._explore(lambda _: solver, self._tolerance)
            else:
                found = self._refine(solver, self._placed(start), self._tolerance)
            return self._noisiest(solver, found)

    def one_step(self, start: Array | None) -> Found:
        theta = self.starts[0] if start is None else self._placed(start)
        with one_thread():
            solver = self._solver(theta) if self._is_small else self._few_blocks(theta)
            return self._refine(solver, theta, np.inf, rough=True)

    def by_descent(self) -> Found:
        start = np.zeros(len(self.problem.kernel.names) + 1)
        with self.problem.threads():
            return self._run(self._solver(start), lambda likelihood: descend(likelihood, start))

    @cached_property
    def direction(self) -> Array | None:
        """The change of theta that scales Σ, where the misfit ignores that scale."""
        scaling = self.problem.kernel.scaling
        if scaling is None or not isinstance(self.misfit, BestScale):
            return None
        return np.append(scaling, 1.0)

    @cached_property
    def starts(self) -> list[Array]:
        rows = self.problem.distinct
        ln_sigma = -0.5 if self.direction is None else -1.2
        starts = self.problem.kernel.starts(rows.X, rows.y)
        return [self._placed(np.append(start, ln_sigma)) for start in starts]

    def _placed(self, theta: Array) -> Array:
        return theta if self.direction is None else theta - theta[-1] * self.direction

    @property
    def _is_small(self) -> bool:
        problem = self.problem
        return problem.is_exact and (len(problem.distinct) < WARM_UP_FROM or not problem.is_dense)

    @property
    def _has_few_rows(self) -> bool:
        parameters = len(self.problem.kernel.names)
        return parameters > 2 and len(self.problem.rows) < FEW_ROWS * parameters

    @property
    def _tolerance(self) -> float:
        """In nats. Digits that no statistic can feel are bought only where they are cheap."""
        if not self.problem.is_dense:
            return 1e-8 if self.problem.is_exact else 0.5
        cost = (len(self.problem.distinct) / 300) ** 3
        converges_fast = len(self.problem.kernel.names) <= 2
        return min(1e-7 * cost**2 if converges_fast else 2e-3 * cost, 0.1)

    def _solver(self, theta: Array) -> Solver:
        if self.problem.is_exact:
            return self.problem.exact_solver()
        count = min(max(len(self.problem.distinct) // (2 * BLOCK_ROWS), 24), 80)
        return self._blocks(theta, count, BLOCK_ROWS)

    def _few_blocks(self, theta: Array) -> Solver:
        return self._blocks(theta, 6, min(max(len(self.problem.distinct) // 6, 100), BLOCK_ROWS))

    def _blocks(self, theta: Array, count: int, size: int) -> Solver:
        size = min(size, len(self.problem.distinct))
        return self.problem.block_solver(self.problem.blocks(theta, count, size, self.seed))

    def _warmed_up(self) -> Array:
        """Fitted on blocks, which are drawn again as the fit tells which rows are neighbours."""
        with one_thread():
            theta = self._explore(self._few_blocks, 1.0, rough=True).theta
            if self.problem.is_exact:
                return self._refine(self._few_blocks(theta), theta, 1.0, rough=True).theta
            for _ in range(REDRAWS):
                drawn_for, solver = theta, self._blocks(theta, 10, BLOCK_ROWS)
                theta = self._refine(solver, theta, 2.0, rough=True).theta
                if np.abs(theta - drawn_for).max() < 0.3:
                    break
        return theta

    def _explore(
        self, solver_for: Callable[[Array], Solver], tolerance: float, *, rough: bool = False
    ) -> Found:
        """From the usual start, a more detailed one, and others where the optimum is in doubt."""

        def from_likeliest(starts: list[Array]) -> Found:
            solver = solver_for(starts[0])
            if len(starts) > 1:
                starts = sorted(starts, key=lambda start: self._nll(self._at(solver, start)))
            return self._refine(solver, starts[0], tolerance, rough=rough)

        def better(one: Found, other: Found, margin: float = 0.0) -> Found:
            """By the row, as their blocks may differ."""
            return other if (self._nll(other) + margin) / other.n < self._nll(one) / one.n else one

        (first, *detailed), kernel = self.starts, self.problem.kernel
        best = from_likeliest([first])
        if detailed:
            best = better(best, from_likeliest(detailed), DETAIL_MARGIN)
        if (sharpening := overlooked_detail(self.problem, best.theta)).any():
            best = better(best, from_likeliest([first + times * sharpening for times in (3, 4.5)]))
        if best.noise_sd < LITTLE_NOISE and len(first) > 3 and kernel.sharpening.any():
            shorter = first + np.append(kernel.sharpening.min(axis=0), 0.0)
            for start in (shorter, self._with_noise_times(first, 0.05)):
                best = better(best, from_likeliest([start]))
        return best

    def _noisiest(self, solver: Solver, best: Found) -> Found:
        """Few rows often favour σ = 0 by a hair; this takes the largest σ that fits as well."""
        if not 0 < best.noise_sd < LITTLE_NOISE or not self.problem.is_dense:
            return best
        for noise_sd in 0.5 ** np.arange(-np.log2(3 * best.noise_sd)):
            noisier = self._at(solver, self._with_noise_times(best.theta, noise_sd / best.noise_sd))
            if self._nll(noisier) < self._nll(best) + AS_LIKELY:
                return noisier._replace(converged=best.converged)
        return best

    def _with_noise_times(self, theta: Array, factor: float) -> Array:
        return self._placed(np.append(theta[:-1], theta[-1] + np.log(factor)))

    def _nll(self, found: Found) -> float:
        return self.misfit.misfit(found.quad, found.n) + found.logdet / 2

    def _at(self, solver: Solver, theta: Array) -> Found:
        return self._run(solver, lambda likelihood: Optimum(*likelihood(theta)[:2], 0, False))

    def _refine(
        self, solver: Solver, theta: Array, tolerance: float, *, rough: bool = False
    ) -> Found:
        noise = LN_MAX_AMPLITUDE if self.direction is None else 0.0
        bounds = np.vstack([self.problem.kernel.bounds, (-noise, noise)])
        sd = FEW_ROWS_SD if self._has_few_rows else ROUGH_SD if rough else None

        def optimise(likelihood: Likelihood) -> Optimum:
            objective = tethered(likelihood, self.starts[0], sd) if sd else likelihood
            return newton(objective, theta, bounds, tolerance=tolerance)

        found = self._run(solver, optimise)
        for _ in range(6):  # What suited other rows may be too little noise for these.
            if np.isfinite(found.logdet):
                break
            theta = self._with_noise_times(theta.clip(*bounds.T), 10)
            found = self._run(solver, optimise)
        return found

    def _run(self, solver: Solver, optimise: Callable[[Likelihood], Optimum]) -> Found:
        solved: dict[bytes, tuple[float, float, int]] = {}

        def watched(theta: Array) -> Solution:
            if self.on_step:
                self.on_step()
            solution = solver(theta)
            if solution.quad > 0:
                solved[theta.tobytes()] = solution[:3]
            return solution

        optimum = optimise(Likelihood(watched, self.misfit))
        self.steps += optimum.steps
        failed = (1.0, np.inf, len(self.problem.rows))
        return Found(optimum.theta, *solved.get(optimum.theta.tobytes(), failed), optimum.converged)
