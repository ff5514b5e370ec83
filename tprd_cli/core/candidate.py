"""One fitted process, with the units that it works in."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from tprd_cli.core.arrays import Array, Indices, Mask
from tprd_cli.core.covariance import Process
from tprd_cli.core.likelihoods import ErrorModel
from tprd_cli.core.prediction import Component
from tprd_cli.core.problem import Problem
from tprd_cli.core.solvers.base import Conditional, Posterior
from tprd_cli.core.solvers.dense import DensePosterior
from tprd_cli.core.solvers.lowrank import LowRankPosterior
from tprd_cli.core.solvers.repeats import RepeatsPosterior
from tprd_cli.core.solvers.subset import SubsetPosterior
from tprd_cli.core.task import Task
from tprd_cli.core.uncertainty import Uncertainty
from tprd_cli.core.units import InputUnits, TargetUnits
from tprd_cli.errors import InputError

Joint = DensePosterior | LowRankPosterior | SubsetPosterior


@dataclass(frozen=True)
class Candidate:
    """`problem`, `theta` and `nll` are in standardised units; predictions are in y's own.

    Attributes:
        kernel: the kernel's expression, from which a model file rebuilds it.
        kept: which rows of the fit are in `problem`; the others are outliers.
        errors: turns the Gaussian posterior into a predictive distribution.
    """

    kernel: str
    inputs: InputUnits
    target: TargetUnits
    kept: Mask
    problem: Problem
    theta: Array
    errors: ErrorModel
    nll: float

    def __getstate__(self) -> dict[str, Any]:
        """A pickle leaves out the posterior, which is large, and is made again when needed."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def process(self) -> Process:
        return self.problem.covariance.at(self.theta)

    @cached_property
    def posterior(self) -> Posterior:
        return self.problem.posterior(self.theta)

    @property
    def seasons(self) -> list[tuple[int, float]]:
        """The column and the length, in its units, of each of the kernel's periods."""
        spreads = np.broadcast_to(self.inputs.standardiser.spread, self.problem.rows.X.shape[1])
        pairs = zip(
            self.process.kernel.period_columns.tolist(), self.process.kernel_theta, strict=True
        )
        return [
            (column, float(np.exp(ln_period) * spreads[column]))
            for column, ln_period in pairs
            if column >= 0 and column not in self.inputs.transforms
        ]

    def changed(self, **changes: Any) -> "Candidate":
        """With other `errors` or another `nll`, on which the posterior does not depend."""
        other = replace(self, **changes)
        vars(other).update(vars(self) | changes)
        return other

    def predict(self, X: Array, uncertainty: Uncertainty | None = None) -> Component:
        """Without an `uncertainty`, the new observations are as noisy as a typical row."""
        standard = self.inputs.forward(X)
        with self.problem.threads():
            return self.component(self.posterior.predict(standard), standard, uncertainty)

    def leave_one_out(self, task: Task) -> Component:
        """Each of the task's rows from the other kept rows, at the same hyperparameters."""
        return self.of_all_rows(self._given_others, task)

    @cached_property
    def _given_others(self) -> Conditional:
        with self.problem.threads():
            return self.posterior.leave_one_out()

    @property
    def distinct_posterior(self) -> Posterior:
        """With one row for each distinct input."""
        own = self.posterior
        return own.of_merged if isinstance(own, RepeatsPosterior) else own

    @property
    def has_joint(self) -> bool:
        return isinstance(self.distinct_posterior, Joint)

    @property
    def joint(self) -> Joint:
        if isinstance(posterior := self.distinct_posterior, Joint):
            return posterior
        raise InputError(
            "The approximate solver predicts each row here from its own neighbours, so it has no "
            "joint distribution; fit it with the exact solver, or fit fewer rows."
        )

    def on(self, rows: Indices) -> "Candidate":
        """The same process, given only these of the fit's rows."""
        own = (np.cumsum(self.kept) - 1)[rows[self.kept[rows]]]
        return replace(self, kept=self.kept[rows], problem=self.problem.on(own))

    def component(
        self, given: Conditional, X: Array, uncertainty: Uncertainty | None = None
    ) -> Component:
        """The predictive distribution at the standardised X."""
        uncertainty = uncertainty or Uncertainty.of(len(X))
        noise = self.process.noise_variance(X) * uncertainty.relative
        if (known := self.problem.rows.known_noise) is not None:
            expected = self.target.inverse(given.mean)
            noise += uncertainty.known_noise(self.target, expected, float(known.mean()))
        return replace(self.errors.predictive(given, noise, X), units=self.target)

    def of_all_rows(self, of_kept: Conditional, task: Task) -> Component:
        """The outliers join the kept rows, as predicted from all of those."""
        kept, X, uncertainty = self.kept, task.X, task.uncertainty
        if kept.all():
            return self.component(of_kept, self.problem.rows.X, uncertainty)
        own = self.component(of_kept, self.problem.rows.X, uncertainty[kept])
        places = np.argsort(np.argsort(~kept, kind="stable"))
        return own.followed_by(self.predict(X[~kept], uncertainty[~kept])).take(places)
