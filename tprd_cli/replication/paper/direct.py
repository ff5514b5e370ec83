"""Fits that optimise one model's own likelihood over all of its hyperparameters.

The usual fit takes the scale from Theorem 2, so it can be no evidence for that theorem.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.covariance import Covariance, Process
from tprd_cli.core.kernels import make_kernel
from tprd_cli.core.likelihoods import ProfileNu, likelihood_of
from tprd_cli.core.prediction import Prediction
from tprd_cli.core.problem import Problem
from tprd_cli.core.search.objective import Loss
from tprd_cli.core.search.optimizers import Objective, Optimum, descend, newton
from tprd_cli.core.settings import Settings
from tprd_cli.core.solvers.base import Rows
from tprd_cli.evaluation.grid import Record
from tprd_cli.evaluation.splits import StandardSplit

Optimiser = Callable[[Objective, Array], Optimum]


class DirectFit(NamedTuple):
    record: Record
    prediction: Prediction
    theta: Array


def fit_directly(
    split: StandardSplit, settings: Settings, start: Array | None = None, *, optimiser: Optimiser
) -> DirectFit:
    """By default it starts where the paper does, with every hyperparameter at one."""
    covariance = Covariance(make_kernel(settings.kernel_name, np.arange(split.X.shape[1])))
    problem, likelihood = Problem(covariance, Rows.of(split.X, split.y)), likelihood_of(settings)
    loss = Loss(covariance, problem.exact_solver(), likelihood)
    point, steps, converged, _ = optimiser(
        loss, np.zeros(covariance.size) if start is None else start
    )
    process, given = (
        covariance.at(point.theta),
        problem.posterior(point.theta).predict(split.X_test),
    )
    if isinstance(likelihood, ProfileNu):
        likelihood = likelihood.best(float(given.quad), given.n)
    prediction = Prediction(
        [likelihood.predictive(given, process.noise_variance(split.X_test), split.X_test)]
    )
    return recorded(split, process, prediction, point.theta, point.value, steps, converged)


def recorded(
    split: StandardSplit,
    process: Process,
    prediction: Prediction,
    theta: Array,
    nll: float,
    steps: int,
    converged: bool,
) -> DirectFit:
    record = {
        **process.hyperparameters,
        "mse": np.mean((prediction.mean - split.y_test) ** 2),
        "nll": nll,
        "iterations": steps,
        "converged": int(converged),
    }
    return DirectFit(record, prediction, theta)


def by_newton(objective: Objective, start: Array, tolerance: float = 1e-6) -> Optimum:
    """Stays near the start at first, as the descent does: a long step can change optimum."""
    near = newton(objective, start, start[:, None] + [-0.5, 0.5], tolerance=0.1)
    return newton(objective, near.point.theta, start[:, None] + [-10, 10], tolerance=tolerance)


def from_nearby(objective: Objective, start: Array) -> Optimum:
    return newton(objective, start, np.tile([-10.0, 10.0], (len(start), 1)), tolerance=1e-6)


def by_newton_to_rounding(objective: Objective, start: Array) -> Optimum:
    return by_newton(objective, start, 1e-13)


def descend_from_e(objective: Objective, start: Array) -> Optimum:
    """As if the paper's starting value of one were that of the logarithms."""
    return descend(objective, start + 1)


def descend_briefly(objective: Objective, start: Array) -> Optimum:
    return descend(objective, start, max_steps=5)
