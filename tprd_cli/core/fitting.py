"""From data and settings to a fitted model."""

from collections.abc import Callable

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.fitted import Fit
from tprd_cli.core.kernels import make_kernel
from tprd_cli.core.models import BestNu, BestScale, Gaussian, Misfit, Model, StudentT
from tprd_cli.core.problem import Problem
from tprd_cli.core.scaling import Scale
from tprd_cli.core.search import Search
from tprd_cli.core.settings import Settings
from tprd_cli.core.solvers.base import Rows
from tprd_cli.core.threads import threads_for
from tprd_cli.errors import InputError


def fit(
    X: Array,
    y: Array,
    settings: Settings,
    *,
    groups: Indices | None = None,
    target: Scale | None = None,
    on_step: Callable[[], object] | None = None,
) -> Fit:
    """Learns the hyperparameters by maximum marginal likelihood.

    Args:
        X: (rows, columns), standardised.
        y: (rows,), in its own units.
        groups: (columns,), the input that each column belongs to; by default, one each.
        target: how to standardise y; by default, by its mean and standard deviation.
        on_step: called once for each evaluation of the likelihood.
    """
    if len(y) < 2:
        raise InputError(f"A fit needs at least two rows, and there is {len(y)}.")
    groups = np.arange(X.shape[1]) if groups is None else groups
    target = target or Scale.of(y)
    kernel = make_kernel(settings.kernel, groups)
    problem = Problem(kernel, Rows(X, target.apply(y), np.ones(len(y))), settings.solver)
    problem.check_size()
    model: Model = Gaussian()
    if settings.model != "gpr" and settings.nu != "auto":
        model = StudentT(float(settings.nu), settings.offset)
    free_scale = kernel.scaling is not None and settings.optimizer == "newton"
    misfit: Misfit = BestScale() if free_scale else model
    if settings.nu == "auto" and settings.model != "gpr" and kernel.scaling is None:
        misfit = BestNu(settings.offset)
    search = Search(problem, misfit, free_scale, settings.seed, on_step)
    if not problem.rows.y.any():
        return Fit(
            settings,
            problem,
            groups,
            Scale(target.centre, 1e-12),
            search.starts()[0],
            model.nu,
            0.0,
            0,
            True,
            ("The target is constant.",),
        )
    with threads_for(len(problem.distinct) * problem.is_dense):
        optimum, solver = (
            search.by_newton() if settings.optimizer == "newton" else search.by_descent()
        )
        quad, logdet, n, _ = solver(optimum.theta)
    theta = optimum.theta
    if isinstance(misfit, BestNu):
        model = misfit.best(quad, n)
    if free_scale and kernel.scaling is not None:
        scale = model.best_scale(quad, n)
        theta = theta + np.log(scale) / 2 * np.append(kernel.scaling, 1.0)
        quad, logdet = quad / scale, logdet + n * np.log(scale)
    nll = float(model.misfit(quad, n) + logdet / 2) * (len(y) / n)
    return Fit(
        settings, problem, groups, target, theta, model.nu, nll, search.steps, optimum.converged
    )
