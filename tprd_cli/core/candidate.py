"""One fitted process, with the units that it works in."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tprd_cli.core.arrays import Array, Mask
from tprd_cli.core.covariance import Process
from tprd_cli.core.likelihoods import ErrorModel
from tprd_cli.core.prediction import Component
from tprd_cli.core.problem import Problem
from tprd_cli.core.solvers.base import Conditional, Posterior
from tprd_cli.core.units import InputUnits, TargetUnits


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

    def with_errors(self, errors: ErrorModel) -> "Candidate":
        other = replace(self, errors=errors)
        vars(other)["posterior"] = self.posterior  # It does not depend on them.
        return other

    def predict(self, X: Array) -> Component:
        standard = self.inputs.forward(X)
        with self.problem.threads():
            return self._component(self.posterior.predict(standard), standard)

    def leave_one_out(self, X: Array) -> Component:
        """Each of the fit's rows, X, from the other kept rows, at the same hyperparameters."""
        with self.problem.threads():
            of_kept = self._component(self.posterior.leave_one_out(), self.problem.rows.X)
        if self.kept.all():
            return of_kept
        places = np.argsort(np.argsort(~self.kept, kind="stable"))
        return of_kept.followed_by(self.predict(X[~self.kept])).take(places)

    def _component(self, given: Conditional, X: Array) -> Component:
        component = self.errors.predictive(given, self.process.noise_variance(X), X)
        return replace(component, units=self.target)
