"""The paper's models, GPR, TPRD and TPRK: one process, of the highest likelihood."""

import math
from dataclasses import replace

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.candidate import Candidate
from tprd_cli.core.covariance import Covariance
from tprd_cli.core.fit import Mixture
from tprd_cli.core.kernels import make_kernel
from tprd_cli.core.likelihoods import Gaussian, ProfileNu, ProfileScale, likelihood_of
from tprd_cli.core.priors import Normal, Prior
from tprd_cli.core.problem import Problem, choose_solver
from tprd_cli.core.search.predictors import cheap_predictor, costly_predictor
from tprd_cli.core.search.search import Search
from tprd_cli.core.search.stages import stages
from tprd_cli.core.search.starts import RESTARTS
from tprd_cli.core.solvers.dense import DensePosterior
from tprd_cli.core.task import Task
from tprd_cli.core.units import InputUnits, TargetUnits
from tprd_cli.errors import InputError, SettingError

ROWS_PER_PARAMETER = 5  # Beyond this, maximum likelihood soon needs no help.
TOLERANCE = 1e-4  # nats for each row
USUAL_SIGNAL_TO_NOISE = 10.0


def learn_plain(
    task: Task, inputs: InputUnits | None = None, target: TargetUnits | None = None
) -> Mixture:
    """By default, the units come from the rows' own means and standard deviations."""
    settings = task.settings
    inputs = inputs or InputUnits.of(task.X, task.input_of)
    target = target or TargetUnits.of(task.y)
    kernel = settings.kernel_name + f"+{task.offset_kernel}" * task.is_grouped
    covariance = Covariance(make_kernel(kernel, task.input_of))
    solver = choose_solver(covariance.kernel, task.distinct, settings.solver)
    rows = task.uncertainty.rows(inputs.forward(task.X), task.y, target)
    problem = Problem(covariance, rows, solver)

    likelihood, has_scale = likelihood_of(settings), problem.has_free_scale
    if has_scale and isinstance(likelihood, ProfileNu):  # The likeliest ν is then infinite.
        likelihood = Gaussian()
    misfit = ProfileScale() if has_scale and settings.optimizer == "newton" else likelihood
    search = Search(problem, misfit, seed=settings.seed, on_step=task.on_step)
    everything = np.ones(len(task.y), dtype=bool)
    if not problem.rows.y.any():
        # No scale can be learned; this one makes the intervals as narrow as rounding.
        target = replace(target, spread=1e-12 * (abs(target.centre) or 1.0))
        errors = Gaussian() if isinstance(likelihood, ProfileNu) else likelihood
        fitted = everything, problem, search.starts[0], errors, 0.0
        return Mixture([Candidate(kernel, inputs, target, *fitted)])

    if settings.optimizer == "gd":
        estimate = search.descend(stages(problem)[-1])
    else:
        search.priors = [
            *_fixed_period(task, search, inputs),
            *fading_priors(problem, search.starts[0]),
        ]
        # The paper's kernels are fitted to many digits, which its theorems are checked to.
        tolerance = min(TOLERANCE * task.distinct, 0.2) if "-ard" in kernel else None
        estimate = search.run(stages(problem, tolerance), restarts=RESTARTS)
    if not np.isfinite(estimate.logdet):
        raise InputError(f"The {settings.kernel_name} kernel cannot be fitted to these inputs.")
    if not problem.is_exact:
        cheap = cheap_predictor([search], [estimate])
        problem = replace(problem, predictor=costly_predictor(cheap))
        estimate = cheap.estimate
    theta, quad, logdet, n, converged, _ = estimate
    if isinstance(likelihood, ProfileNu):
        likelihood = likelihood.best(quad, n)
    if search.direction is not None:
        scale = likelihood.best_scale(quad, n)
        theta = theta + math.log(scale) / 2 * search.direction
        quad, logdet = quad / scale, logdet + n * math.log(scale)
    nll = float(likelihood.misfit(quad, n) + logdet / 2) * (len(task.y) / n)
    fitted = everything, problem, theta, likelihood, nll
    candidate = Candidate(kernel, inputs, target, *fitted)
    with problem.threads():
        exact = candidate.distinct_posterior if problem.is_dense else None
    if isinstance(exact, DensePosterior):  # The search may have rounded.
        rest = problem.repeats(candidate.process) if problem.repeats.count else (0.0, 0.0)
        nll = likelihood.misfit(exact.quad + rest[0], n) + (exact.logdet + rest[1]) / 2
        candidate = candidate.changed(nll=nll)
    return Mixture([candidate], iterations=search.steps, converged=converged)


def fading_priors(problem: Problem, start: Array) -> list[Prior]:
    """They guard a fit to few rows, and fade smoothly as rows are added.

    The first holds the parameters near their start. It spares the paper's kernels, which have at
    most two. The second keeps σ from vanishing where that is likelier only by a hair.
    """
    covariance, rows = problem.covariance, len(problem.rows)
    extra = len(covariance.kernel.names) - 2
    precision = math.exp(-((rows / extra / ROWS_PER_PARAMETER) ** 4)) if extra > 0 else 0.0
    amplitudes = covariance.kernel.scale_direction
    side = -covariance.noise_direction if amplitudes is None else covariance.join(amplitudes, -1)
    usual = math.log(USUAL_SIGNAL_TO_NOISE) * side
    return [Normal(start, precision), Normal(usual, 2 * np.abs(side) / rows, side)]


def _fixed_period(task: Task, search: Search, inputs: InputUnits) -> list[Prior]:
    """Moves every start to the user's period, and gives the prior that holds it there."""
    if not task.timeline or not task.timeline.period:
        return []
    covariance, column = search.problem.covariance, task.timeline.column
    (places,) = np.nonzero(covariance.kernel.period_columns == column)
    if not len(places):
        raise SettingError(
            "--period needs the auto model, or a kernel with a periodic part in time."
        )
    spread = np.broadcast_to(inputs.standardiser.spread, task.input_of.shape)[column]
    for start in search.starts:
        start[places[0]] = math.log(task.timeline.period / spread)
    return [Normal(search.starts[0], 1e12 * np.eye(covariance.size)[places[0]])]
