"""Fits that optimise one model's own likelihood over all of its hyperparameters.

The usual fit takes the scale from Theorem 2, so it can be no evidence for that theorem.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.kernels import make_kernel
from tprd_cli.core.likelihood import Likelihood
from tprd_cli.core.models import BestNu, Gaussian, StudentT
from tprd_cli.core.optimizers import Objective, Optimum, descend, newton
from tprd_cli.core.prediction import Prediction
from tprd_cli.core.problem import Problem
from tprd_cli.core.settings import Settings
from tprd_cli.core.solvers.base import Rows, noise_variance
from tprd_cli.experiments.grid import Record
from tprd_cli.experiments.protocol import Split

Optimiser = Callable[[Objective, Array], Optimum]


class DirectFit(NamedTuple):
    record: Record
    prediction: Prediction


def fit_directly(split: Split, settings: Settings, optimiser: Optimiser) -> DirectFit:
    """Starts where the paper does, with every hyperparameter at one."""
    kernel = make_kernel(settings.kernel, split.groups)
    problem = Problem(kernel, Rows(split.X, split.y, np.ones(len(split.y))))
    model = _model(settings)
    likelihood = Likelihood(problem.exact_solver(), model)
    theta, nll, steps, converged = optimiser(likelihood, np.zeros(len(kernel.names) + 1))
    given = problem.posterior(theta).predict(split.X_test)
    if isinstance(model, BestNu):
        model = model.best(float(given.quad), given.n)
    prediction = model.predictive(given, noise_variance(theta))
    record = {
        **kernel.describe(theta[:-1]),
        "ln_sigma": theta[-1],
        "mse": np.mean((prediction.mean - split.y_test) ** 2),
        "nll": nll,
        "iterations": steps,
        "converged": int(converged),
    }
    return DirectFit(record, prediction)


def _model(settings: Settings) -> Gaussian | StudentT | BestNu:
    if settings.model == "gpr":
        return Gaussian()
    if settings.nu == "auto":
        return BestNu(settings.offset)
    return StudentT(settings.nu, settings.offset)


def by_newton(objective: Objective, start: Array, tolerance: float = 1e-6) -> Optimum:
    """Stays near the start at first, as the descent does: a long step can change optimum."""
    near = newton(objective, start, start[:, None] + [-0.5, 0.5], tolerance=0.1)
    return newton(objective, near.theta, start[:, None] + [-10, 10], tolerance=tolerance)


def by_newton_to_rounding(objective: Objective, start: Array) -> Optimum:
    return by_newton(objective, start, 1e-13)


def descend_from_e(objective: Objective, start: Array) -> Optimum:
    """As if the paper's starting value of one were that of the logarithms."""
    return descend(objective, start + 1)


def descend_briefly(objective: Objective, start: Array) -> Optimum:
    return descend(objective, start, max_steps=5)
