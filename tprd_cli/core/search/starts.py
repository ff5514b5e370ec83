"""Where else to start, once the search has an optimum: the likelihood has many."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.problem import Problem
from tprd_cli.core.solvers.dense import DensePosterior

FEWEST_ROWS, FITTED_ROWS, CHECKED_ROWS = 60, 250, 4000
FEWEST_LEVELS = 30
SIGNIFICANT = 4.0  # standard errors
LITTLE_NOISE = 0.05  # of the target's sd; below it, optima are many and tens of nats apart


class Restart(NamedTuple):
    """The likeliest of the proposed starts is refined, and wins if it is better by `margin` nats.

    `propose` takes the problem, the kernel's own starts, and the best theta so far, at its scale.
    """

    propose: Callable[[Problem, Sequence[Array], Array], Sequence[Array]]
    margin: float = 0.0


def kernels_starts(problem: Problem, starts: Sequence[Array], best: Array) -> Sequence[Array]:
    """The usual one competes too: those that are less likely at the outset do not catch up."""
    return starts if starts[1:] else []


def along_residuals(problem: Problem, starts: Sequence[Array], best: Array) -> Sequence[Array]:
    """Much shorter length-scales for an input along which the residuals still show a pattern."""
    covariance, rows = problem.covariance, problem.distinct
    directions = covariance.kernel.length_scale_directions
    if len(rows) < FEWEST_ROWS or not directions.any():
        return []
    rows = rows[np.random.default_rng(0).permutation(len(rows))[:CHECKED_ROWS]]
    ordered = np.sort(rows.X, axis=0)
    (columns,) = np.nonzero((ordered[1:] > ordered[:-1]).sum(axis=0) >= FEWEST_LEVELS)
    if not len(columns):
        return []
    residuals = rows.y - DensePosterior(covariance.at(best), rows[:FITTED_ROWS]).mean(rows.X)
    # Correlate signs, so that outliers have no say. The correlation of rows that are far apart
    # shows a smooth misfit and not detail, so it is taken off.
    signs = np.sign(residuals)[np.argsort(rows.X[:, columns], axis=0, kind="stable")]
    near, far = ((signs[lag:] * signs[:-lag]).mean(axis=0) for lag in (1, len(rows) // 10))
    correlation = near - far.clip(0)
    if correlation.max() < SIGNIFICANT / np.sqrt(len(rows)):
        return []
    longer = covariance.join(directions[columns[correlation.argmax()]])
    return [starts[0] - times * longer for times in (3, 4.5)]


def shorter(problem: Problem, starts: Sequence[Array], best: Array) -> Sequence[Array]:
    longer = problem.covariance.join(problem.covariance.kernel.length_scale_directions.max(axis=0))
    return [starts[0] - longer] if _has_rivals(problem, best) else []


def less_noise(problem: Problem, starts: Sequence[Array], best: Array) -> Sequence[Array]:
    quieter = starts[0] + np.log(LITTLE_NOISE) * problem.covariance.noise_direction
    return [quieter] if _has_rivals(problem, best) else []


def unpruned(problem: Problem, theta: Array) -> Array:
    """Few rows hide weak effects, and an input that has been switched off stays off.

    So before more rows are looked at, no length-scale exceeds the median of its kernel's.
    """
    is_ell = (
        problem.covariance.join(problem.covariance.kernel.length_scale_directions.max(axis=0)) > 0
    )
    runs = np.split(theta, np.flatnonzero(np.diff(is_ell)) + 1)
    capped = np.concatenate([np.minimum(run, np.median(run)) for run in runs])
    return np.where(is_ell, capped, theta)


def _has_rivals(problem: Problem, best: Array) -> bool:
    """With little noise, several length-scales can trade off in many ways."""
    kernel, ln_sigma = problem.covariance.kernel, problem.covariance.at(best).ln_sigma
    has_several = len(kernel.names) > 2 and kernel.length_scale_directions.any()
    return bool(has_several and ln_sigma < np.log(LITTLE_NOISE))


RESTARTS = (
    # A very short length-scale mimics noise, so it needs odds of 20 to 1 in its favour.
    Restart(kernels_starts, margin=3.0),
    Restart(along_residuals),
    Restart(shorter),
    Restart(less_noise),
)
