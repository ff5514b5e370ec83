"""A fitted model."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.kernels import Hyperparameters, make_kernel
from tprd_cli.core.models import Gaussian, HeavyTails, Model, StudentT
from tprd_cli.core.prediction import Prediction
from tprd_cli.core.problem import Problem, choose_solver
from tprd_cli.core.robust.mixture import fit_mixture, probability, resolution_of
from tprd_cli.core.scaling import FAR, Scale
from tprd_cli.core.settings import Settings
from tprd_cli.core.solvers.base import Conditional, Posterior, Rows, noise_variance


class Verdicts(NamedTuple):
    """The robust model's outlier probabilities, and the squared scale of its inliers' errors."""

    probability: Array
    factor: float


@dataclass(frozen=True)
class Fit:
    """`problem.rows`, `theta` and `nll` are in standardised units; predictions are in y's own.

    `source` gives each of the caller's rows its place in `problem.rows`, where copies stand once.
    """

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
    verdicts: Verdicts | None = None
    source: Indices | None = None

    @property
    def original_rows(self) -> Indices:
        return np.arange(len(self.problem.rows)) if self.source is None else self.source

    @property
    def hyperparameters(self) -> Hyperparameters:
        return self.problem.kernel.describe(self.theta[:-1]) | {"ln_sigma": float(self.theta[-1])}

    @property
    def solver(self) -> str:
        return self.problem.solver

    @property
    def noise_sd(self) -> float:
        return self.target.spread * float(np.exp(self.theta[-1]))

    @property
    def inliers(self) -> Array:
        """The standardised targets that the hyperparameters were learned from."""
        y = self.problem.rows.y
        return y[self.verdicts.probability <= 0.5] if self.verdicts else y

    @property
    def has_signal(self) -> bool:
        """Whether the likelihood beats pure noise's by more than fitting gains from chance.

        In simulations of pure noise, that gain rarely passed a nat for each hyperparameter.
        """
        n, quad = len(self.inliers), float(self.inliers @ self.inliers)
        if not quad:
            return False
        model = Gaussian() if self.verdicts else self.model
        scale = model.best_scale(quad, n)
        gain = model.misfit(quad / scale, n) + n * np.log(scale) / 2 - self.nll
        return bool(gain > min(1 + len(self.theta), n / 2))

    @cached_property
    def model(self) -> Model:
        return Gaussian() if np.isinf(self.nu) else StudentT(self.nu, self.settings.offset)

    @cached_property
    def posterior(self) -> Posterior:
        return self.problem.posterior(self.theta)

    @cached_property
    def given_others(self) -> Conditional:
        with self.problem.threads():
            return self.posterior.leave_one_out()

    def predict(self, X: Array) -> Prediction:
        with self.problem.threads():
            return self._predictive(self.posterior.predict(X.clip(-FAR, FAR)))

    def leave_one_out(self) -> Prediction:
        """Each training row as predicted from the others, at the same hyperparameters."""
        each, rows = self._predictive(self.given_others), self.original_rows
        return Prediction(each.mean[rows], each.scale[rows], each.curve_scale[rows], each.dof)

    def _predictive(self, given: Conditional) -> Prediction:
        model = HeavyTails(self.nu, self.verdicts.factor) if self.verdicts else self.model
        return model.predictive(given, noise_variance(self.theta)).in_units(self.target)

    @cached_property
    def outlier_probability(self) -> Array:
        """The robust model's verdicts; under the others, a first look at the same errors."""
        if self.verdicts:
            return self.verdicts.probability[self.original_rows]
        y, others = self.problem.rows.y, self.given_others
        variances, guess = others.variance + noise_variance(self.theta), np.full(len(y), 0.01)
        mixture = fit_mixture(y - others.mean, variances, guess, resolution_of(y), nus=(8.0, 30.0))
        return probability(mixture.log_odds)[self.original_rows]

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
            "inlier_factor": self.verdicts.factor if self.verdicts else None,
        }
        rows = self.problem.rows
        arrays = {"X": rows.X, "y": rows.y, "noise": rows.noise, "theta": self.theta}
        if self.verdicts:
            arrays["outlier_probability"] = self.verdicts.probability
        return values, arrays | {"groups": self.groups, "source": self.original_rows}

    @classmethod
    def from_state(cls, values: dict[str, Any], arrays: dict[str, Any]) -> Self:
        settings, groups, theta = Settings(**values["settings"]), arrays["groups"], arrays["theta"]
        rows = Rows(arrays["X"], arrays["y"], arrays["noise"])
        if rows.X.shape != (len(rows.noise), len(groups)) or groups.max() >= len(groups):
            raise ValueError("The arrays do not belong together.")
        kernel = make_kernel(settings.kernel, groups)
        if len(theta) != len(kernel.names) + 1:
            raise ValueError("The hyperparameters are not this kernel's.")
        problem = Problem(kernel, rows, values["solver"])
        choose_solver(kernel, len(problem.distinct), problem.solver)  # Refuses what is too large.
        factor = values["inlier_factor"]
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
            Verdicts(arrays["outlier_probability"], factor) if factor else None,
            arrays["source"],
        )
