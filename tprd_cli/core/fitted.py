"""A fitted model."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.kernels import Hyperparameters, make_kernel
from tprd_cli.core.models import Gaussian, Model, StudentT
from tprd_cli.core.prediction import Prediction, t_log_density
from tprd_cli.core.problem import Problem
from tprd_cli.core.scaling import Scale
from tprd_cli.core.settings import Settings
from tprd_cli.core.solvers.base import Conditional, Posterior, Rows, noise_variance
from tprd_cli.core.threads import threads_for

FAR = 1e100  # In standard deviations; the square of anything further could overflow.


@dataclass(frozen=True)
class Fit:
    """`problem.rows`, `theta` and `nll` are in standardised units; predictions are in y's own."""

    settings: Settings
    problem: Problem
    groups: Indices
    target: Scale
    theta: Array
    nu: float
    nll: float
    iterations: int
    converged: bool
    notes: tuple[str, ...] = ()

    @property
    def hyperparameters(self) -> Hyperparameters:
        return self.problem.kernel.describe(self.theta[:-1]) | {"ln_sigma": float(self.theta[-1])}

    @property
    def solver(self) -> str:
        return "exact" if self.problem.is_exact else "approximate"

    @property
    def noise_sd(self) -> float:
        return self.target.spread * float(np.exp(self.theta[-1]))

    @cached_property
    def model(self) -> Model:
        return Gaussian() if np.isinf(self.nu) else StudentT(self.nu, self.settings.offset)

    @cached_property
    def posterior(self) -> Posterior:
        return self.problem.posterior(self.theta)

    def predict(self, X: Array) -> Prediction:
        with threads_for(len(self.problem.distinct) * self.problem.is_dense):
            return self._predictive(self.posterior.predict(X.clip(-FAR, FAR)))

    def leave_one_out(self) -> Prediction:
        """Each training row as predicted from the others, at the same hyperparameters."""
        return self._left_out

    @cached_property
    def _left_out(self) -> Prediction:
        with threads_for(len(self.problem.distinct) * self.problem.is_dense):
            return self._predictive(self.posterior.leave_one_out())

    def _predictive(self, given: Conditional) -> Prediction:
        return self.model.predictive(given, noise_variance(self.theta)).in_units(self.target)

    @cached_property
    def outlier_probability(self) -> Array:
        left_out = self.leave_one_out()
        y = self.target.centre + self.target.spread * self.problem.rows.y
        z = (y - left_out.mean) / left_out.scale
        return 1 / (1 + 99 * np.exp(t_log_density(z, 30) - t_log_density(z / 3, 1) + np.log(3)))

    def relevance(self) -> Array:
        """For each input, how far shuffling it moves the mean: root mean square, in y's sd."""
        rng, X = np.random.default_rng(0), self.problem.rows.X
        sample, others = X[rng.integers(len(X), size=(2, 200))]
        mean = self.predict(sample).mean
        changes = [
            self.predict(np.where(self.groups == group, others, sample)).mean - mean
            for group in range(int(self.groups.max()) + 1)
        ]
        relevance: Array = np.sqrt(np.mean((np.array(changes) / self.target.spread) ** 2, axis=1))
        return relevance

    def state(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Plain values and arrays from which `from_state` rebuilds this fit."""
        values = {
            "settings": asdict(self.settings),
            "solver": self.solver,
            "target": asdict(self.target),
            "nu": None if np.isinf(self.nu) else self.nu,
            "nll": self.nll,
            "iterations": self.iterations,
            "converged": self.converged,
            "notes": list(self.notes),
        }
        rows = self.problem.rows
        arrays = {"X": rows.X, "y": rows.y, "noise": rows.noise}
        return values, arrays | {"groups": self.groups, "theta": self.theta}

    @classmethod
    def from_state(cls, values: dict[str, Any], arrays: dict[str, Any]) -> Self:
        settings, groups, theta = Settings(**values["settings"]), arrays["groups"], arrays["theta"]
        rows = Rows(arrays["X"], arrays["y"], arrays["noise"])
        if rows.X.shape != (len(rows.noise), len(groups)) or groups.max() >= len(groups):
            raise ValueError("The arrays do not belong together.")
        problem = Problem(make_kernel(settings.kernel, groups), rows, values["solver"])
        if len(theta) != len(problem.kernel.names) + 1:
            raise ValueError("The hyperparameters are not this kernel's.")
        problem.check_size()
        return cls(
            settings,
            problem,
            groups,
            Scale(**values["target"]),
            theta,
            values["nu"] or np.inf,
            values["nll"],
            values["iterations"],
            values["converged"],
            tuple(values["notes"]),
        )
