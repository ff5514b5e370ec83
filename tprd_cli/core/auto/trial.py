"""A hypothesis, fitted, and the evidence for it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tprd_cli.core.arrays import Array, Indices, Mask
from tprd_cli.core.auto.hypothesis import Hypothesis, Known
from tprd_cli.core.calibration import Calibrated, calibrate
from tprd_cli.core.candidate import Candidate
from tprd_cli.core.likelihoods import Gaussian, ProfileScale
from tprd_cli.core.prediction import Component
from tprd_cli.core.search.predictors import SCATTERED
from tprd_cli.core.search.search import Estimate, Search
from tprd_cli.core.search.stages import stages
from tprd_cli.core.search.starts import Restart
from tprd_cli.core.task import Task
from tprd_cli.errors import InputError

# A leave-one-out error also enters its neighbours' errors, so together they overstate the evidence
# that the noise varies. This share of it is taken off.
SIZE_DISCOUNT = 0.4
# Predictive variances grow by this times the hyperparameters for each row. Akaike's argument gives
# 2 for the hyperparameters alone; the choices and the calibration cost as much again.
WIDENING = 4.0
# The evidence is divided by this before it gives weights. It takes one of the candidates for the
# truth, and so overstates their differences.
TEMPERATURE = 4.0
REACH = TEMPERATURE * math.log(20)  # nats behind the leader, where a weight is a twentieth of its


def attempt(
    hypothesis: Hypothesis,
    known: Known,
    restarts: Sequence[Restart] = (),
    *,
    tolerance: float | None = None,
    warm_up: bool = False,
) -> "Trial":
    """Fits the hyperparameters. It goes through the search's early stages only to `warm_up`."""
    problem, task = hypothesis.problem, hypothesis.task
    misfit = ProfileScale() if problem.has_free_scale else Gaussian()
    search = Search(problem, misfit, [hypothesis.prior], task.settings.seed, task.on_step)
    table = stages(problem, tolerance or min(hypothesis.tolerance, 2.0))
    if hypothesis.choice and hypothesis.choice.is_scattered:
        table = [SCATTERED._replace(tolerance=hypothesis.tolerance)]
    # A fraction of a nat hardly moves a weight or a prediction, so no step is taken to gain it.
    table = [stage._replace(negligible=min(stage.tolerance, 1.0)) for stage in table]
    estimate = search.run(table if warm_up else table[-1:], hypothesis.start(known), restarts)
    if not math.isfinite(estimate.logdet):
        raise InputError(f"The {hypothesis.kernel} kernel cannot be fitted to these inputs.")
    return Trial(hypothesis, search, estimate)


def ranked(trials: Iterable["Trial"]) -> list["Trial"]:
    """Those within reach of the best, which comes first."""
    ordered = sorted(trials, key=lambda trial: -trial.evidence)
    return [trial for trial in ordered if trial.evidence >= ordered[0].evidence - REACH]


@dataclass(frozen=True, eq=False)
class Trial:
    """All that follows from a fit is computed when it is first asked for."""

    hypothesis: Hypothesis
    search: Search
    estimate: Estimate

    @property
    def kept(self) -> Mask:
        return self.hypothesis.kept

    @cached_property
    def known(self) -> Known:
        return self.hypothesis.by_term(self.estimate.theta)

    @cached_property
    def gaussian(self) -> Candidate:
        """The fit with Gaussian errors, as the search saw it."""
        h, (_, quad, logdet, n, *_) = self.hypothesis, self.estimate
        scale = 1.0 if self.search.direction is None else quad / n
        nll = (Gaussian().misfit(quad / scale, n) + (logdet + n * math.log(scale)) / 2) / n
        fitted = h.problem, self.search.at_scale(self.estimate), Gaussian(), nll * int(h.kept.sum())
        return Candidate(h.kernel, h.inputs, h.target, h.kept, *fitted)

    @cached_property
    def left_out(self) -> Component:
        return self.gaussian.leave_one_out(self.hypothesis.task)

    @cached_property
    def errors(self) -> Array:
        """Each row's leave-one-out error, in its standard deviations under Gaussian errors."""
        return self.left_out.standardised(self.hypothesis.task.y)

    @cached_property
    def misses(self) -> Array:
        """The same errors in the target's units."""
        return self.hypothesis.task.y - self.hypothesis.target.inverse(self.left_out.location)

    @cached_property
    def calibration(self) -> Calibrated:
        errors, mean = self.errors[self.kept], self.left_out.location[self.kept]
        inflation = 1 + WIDENING * (self._laplace[1] + 1) / len(errors)
        task, X = self.hypothesis.task, self.hypothesis.problem.rows.X
        return calibrate(errors, mean, X[:, task.columns], inflation, task.uncertainty.has_errors)

    @cached_property
    def candidate(self) -> Candidate:
        familiar = float(np.quantile(self.left_out.curve_scale[self.kept], 0.9)) ** 2
        return self.gaussian.changed(
            errors=replace(self.calibration.calibration, familiar=familiar)
        )

    @cached_property
    def size_factors(self) -> Array:
        return self.calibration.calibration.factor(self.left_out.location, self.hypothesis.X)

    @cached_property
    def calibrated(self) -> Component:
        """Each row, as predicted from the other kept rows."""
        return self.left_out.scaled(self.size_factors, self.calibration.calibration.errors)

    @cached_property
    def log_odds(self) -> Array:
        """That each row is an outlier, given the verdicts on all the others."""
        h = self.hypothesis
        log_odds = h.outliers.log_odds(self.misses, self.calibrated.log_density(h.task.y), h.kept)
        return np.where(h.trusted, -np.inf, log_odds)

    @property
    def verdicts(self) -> Mask:
        """Which rows are more likely inliers than not. At least half are."""
        kept: Mask = self.log_odds <= max(np.median(self.log_odds), 0)
        return kept

    def verdicts_on(self, task: Task, own_rows: Indices) -> Mask:
        """The same for a larger table, which this trial's rows are a sample of."""
        predicted = self.candidate.predict(task.X, task.uncertainty)
        kept = np.ones(len(task.y), dtype=bool)
        kept[own_rows] = self.kept
        misses = task.y - predicted.units.inverse(predicted.location)
        as_inlier = predicted.log_density(task.y) + math.log(len(own_rows) / len(kept))
        kept = self.hypothesis.outliers.log_odds(misses, as_inlier, kept) <= 0
        kept[own_rows] = self.kept
        return kept

    @cached_property
    def evidence(self) -> float:
        """ln p(y, hypothesis), in the target's own units: the one objective of all choices."""
        h, (_, of_errors, of_size) = self.hypothesis, self.calibration
        total = h.outliers.log_probability(self.misses, h.kept) - h.cost
        if not h.problem.is_exact:  # Blocks see only some rows, but leave-one-out sees them all.
            return total + float(self.calibrated.log_density(h.task.y)[h.kept].sum())
        total += h.ln_jacobian - self.gaussian.nll - self._laplace[0]
        return total + of_errors - SIZE_DISCOUNT * of_size

    @property
    def optimism(self) -> float:
        """New rows' squared errors over the leave-one-out ones, which the fit has seen (Akaike)."""
        return 1 + 2 * self._laplace[1] / int(self.kept.sum())

    @cached_property
    def _laplace(self) -> tuple[float, float]:
        """What the hyperparameters cost in nats, and their effective number (MacKay 1992)."""
        prior, (theta, *_, curvature) = self.hypothesis.prior, self.estimate
        assert curvature is not None
        free = np.less(*self.search.bounds.T)
        penalty = prior.penalty(theta)
        root = np.sqrt(penalty.curvature[free])
        # The eigenvalues are the posterior's precisions over the prior's.
        ratios = np.linalg.eigvalsh(curvature[free][:, free] / np.outer(root, root)).clip(1.0)
        cost = penalty.value + np.log(ratios).sum() / 2 + np.log(root * prior.scale[free]).sum()
        return float(cost), float((1 - 1 / ratios).sum())
