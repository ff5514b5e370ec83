"""Finds structure that a fit took for noise: the commonest way to end in a poor optimum."""

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.problem import Problem
from tprd_cli.core.solvers.dense import DensePosterior

FEWEST_ROWS, FITTED_ROWS, CHECKED_ROWS = 60, 250, 4000
FEWEST_LEVELS = 30
SIGNIFICANT = 4.0  # standard errors


def overlooked_detail(problem: Problem, theta: Array) -> Array:
    """The change of theta that sharpens the input along which residuals are most alike, if any."""
    kernel, rows, nothing = problem.kernel, problem.distinct, np.zeros(len(theta))
    if len(rows) < FEWEST_ROWS or not kernel.sharpening.any():
        return nothing
    rows = rows[np.random.default_rng(0).permutation(len(rows))[:CHECKED_ROWS]]
    ordered = np.sort(rows.X, axis=0)
    (columns,) = np.nonzero((ordered[1:] > ordered[:-1]).sum(axis=0) >= FEWEST_LEVELS)
    if not len(columns):
        return nothing
    residuals = rows.y - DensePosterior(kernel, rows[:FITTED_ROWS], theta).mean(rows.X)
    # Signs alone, so that outliers have no say; less the likeness of rows further apart.
    signs = np.sign(residuals)[np.argsort(rows.X[:, columns], axis=0, kind="stable")]
    near, far = ((signs[lag:] * signs[:-lag]).mean(axis=0) for lag in (1, len(rows) // 10))
    likeness = near - far.clip(0)
    if likeness.max() < SIGNIFICANT / np.sqrt(len(rows)):
        return nothing
    return np.append(kernel.sharpening[columns[likeness.argmax()]], 0.0)
