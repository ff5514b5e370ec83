"""One hypothesis about the data: its kernel, its transforms and its outliers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tprd_cli.core import linalg
from tprd_cli.core.arrays import Array, Indices, Mask
from tprd_cli.core.auto.outliers import OutlierModel
from tprd_cli.core.auto.terms import Term, Terms, group_terms
from tprd_cli.core.covariance import Covariance
from tprd_cli.core.kernels import make_kernel
from tprd_cli.core.priors import StudentPrior
from tprd_cli.core.problem import Problem, choose_solver
from tprd_cli.core.search.predictors import Choice, light_predictor
from tprd_cli.core.solvers.dense import Dense
from tprd_cli.core.task import Task
from tprd_cli.core.transforms import Logit, Transform
from tprd_cli.core.units import InputUnits, TargetUnits

Known = Mapping[Term | None, Array]
"""Hyperparameters that were fitted before, by term; the noise's are under None."""

PRIOR_DOF = 4.0
LN_USUAL_NOISE = -1.2  # of the target's sd
NOISE_SCALE = 3.0  # of the prior on each of the noise's parameters
GLANCED_ROWS = 500
SHARE_COST = 3.0  # Most quantities below 100 are no percentages.


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """All of a candidate but its hyperparameters. Rows that are not `kept` are outliers.

    The kernel is the sum of `terms`, of `seasons` and of local `features`.
    """

    task: Task
    outliers: OutlierModel
    terms: Terms
    inputs: InputUnits
    transform: Transform
    kept: Mask
    seasons: Terms = ()
    features: Terms = ()
    trusted: Mask | bool = False  # rows that may not be outliers
    relative_noise: Array | None = None  # of the kept rows
    choice: Choice | None = None  # of a large table's predictor; until then, a light one

    def on(self, rows: Indices) -> "Hypothesis":
        """The same, about only some of the rows."""
        return replace(self, task=self.task.on(rows), kept=self.kept[rows])

    @property
    def choices(self) -> object:
        """Equal for hypotheses that differ in their outliers at most."""
        return self.terms, type(self.transform), id(self.inputs)

    @property
    def all_terms(self) -> Terms:
        task = self.task
        of_groups = group_terms(task.offset_kernel, task.inputs) if task.is_grouped else ()
        return self.terms + of_groups + self.seasons + self.features

    @property
    def kernel(self) -> str:
        return "+".join(term.kernel for term in self.all_terms)

    @property
    def cost(self) -> float:
        """Its prior odds against, in nats."""
        return sum(term.cost for term in self.all_terms) + SHARE_COST * isinstance(
            self.transform, Logit
        )

    @property
    def tolerance(self) -> float:
        """The gain in nats that is worth a step or a fit: a thousandth for each row, or more."""
        return max(0.3, len(self.kept) / 1000)

    @property
    def is_constant(self) -> bool:
        return bool(np.ptp(self.task.y[self.kept]) == 0)

    @cached_property
    def X(self) -> Array:
        return self.inputs.forward(self.task.X)

    @cached_property
    def target(self) -> TargetUnits:
        return TargetUnits.of(self.task.y[self.kept], self.transform)

    @cached_property
    def ln_jacobian(self) -> float:
        return float(self.target.ln_slope(self.task.y[self.kept]).sum())

    @cached_property
    def problem(self) -> Problem:
        task, kernel = self.task, make_kernel(self.kernel, self.task.input_of)
        rows = task.uncertainty[self.kept].rows(self.X[self.kept], task.y[self.kept], self.target)
        if self.relative_noise is not None:
            rows = replace(rows, relative_noise=rows.relative_noise * self.relative_noise)
        predictor, solver = (
            self.choice.predictor if self.choice else light_predictor(rows),
            task.settings.solver,
        )
        if solver == "exact" and predictor.rows < task.distinct:
            solver = "auto"  # Only the final fit is exact: all of them would take hours.
        return Problem(
            Covariance(kernel), rows, choose_solver(kernel, task.distinct, solver), predictor
        )

    @cached_property
    def prior(self) -> StudentPrior:
        covariance = self.problem.covariance
        centre = covariance.join(np.concatenate([term.centre for term in self.all_terms]))
        of_kernel = np.concatenate([term.scale for term in self.all_terms])
        scale = covariance.join(of_kernel, NOISE_SCALE, NOISE_SCALE)
        direction = covariance.scale_direction
        if direction is not None and not self.problem.has_free_scale:
            centre += LN_USUAL_NOISE * direction  # Error bars fix the unit of the amplitudes.
        return StudentPrior(centre, scale, PRIOR_DOF)

    def start(self, known: Known) -> Array:
        centres = self.by_term(self.prior.mean)
        return np.concatenate([known.get(term, centre) for term, centre in centres.items()])

    def by_term(self, theta: Array) -> Known:
        ends = np.cumsum([len(term.centre) for term in self.all_terms])
        return dict(zip([*self.all_terms, None], np.split(theta, ends), strict=True))

    def glance(self, known: Known, others: Sequence["Hypothesis"]) -> Array:
        """The log likelihoods, without any fitting, of hypotheses that differ in the transform."""
        if self.task.uncertainty.has_errors and others[1:]:  # Each transform has its own noise.
            return np.concatenate([other.glance(known, [other]) for other in others])
        step = int(self.kept.sum()) // GLANCED_ROWS + 1
        solver, y = Dense(self.problem.rows[::step], factor_count=0), self.task.y[self.kept][::step]
        try:
            _, logdet, n, _ = solver(self.problem.covariance.at(self.start(known)))
        except np.linalg.LinAlgError:
            return np.full(len(others), -1e300)
        targets = np.array([other.target.forward(y) for other in others])
        quads = np.vecdot(targets, linalg.solve(solver.cholesky, targets.T).T) + 1e-300
        jacobians = [other.target.ln_slope(y).sum() for other in others]
        glances: Array = jacobians - (n * np.log(quads) + logdet) / 2
        return glances
