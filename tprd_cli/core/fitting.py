"""From arrays and settings to a fitted model."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.auto.model import learn_auto
from tprd_cli.core.copies import canonical_rows
from tprd_cli.core.fit import Fit
from tprd_cli.core.gaps import Donors
from tprd_cli.core.plain import learn_plain
from tprd_cli.core.search.search import OnStep
from tprd_cli.core.settings import Settings
from tprd_cli.core.task import Task
from tprd_cli.core.threads import THREADS_PAY_FROM, one_thread
from tprd_cli.core.timeline import Timeline
from tprd_cli.core.uncertainty import Uncertainty
from tprd_cli.core.units import InputUnits, TargetUnits
from tprd_cli.errors import InputError

PILOT_ROWS, PILOTS = 300, 2


def fit(
    X: Array,
    y: Array,
    settings: Settings,
    *,
    uncertainty: Uncertainty | None = None,
    input_of: Indices | None = None,
    inputs: InputUnits | None = None,
    target: TargetUnits | None = None,
    timeline: Timeline | None = None,
    is_grouped: bool = False,
    on_step: OnStep = None,
) -> Fit:
    """Learns the model that `settings` name.

    Args:
        X: (rows, columns), in any units, with NaN in its gaps.
        y: (rows,), in any units.
        uncertainty: the rows' weights and error bars.
        input_of: (columns,), the input that each column belongs to; by default, one each.
        inputs, target: the units of one of the paper's models, if not the rows' own.
        timeline: the column that is time, if the user or its type says so.
        is_grouped: whether the last input names groups of rows, each with an offset of its own.
        on_step: called once for each evaluation of the likelihood.
    """
    if len(y) < 2:
        raise InputError(f"A fit needs at least two rows, and there is {len(y)}.")
    input_of = np.arange(X.shape[1]) if input_of is None else input_of
    keys = X if uncertainty is None else np.c_[X, uncertainty.relative, uncertainty.error]
    rows, places, distinct = canonical_rows(keys, y)
    uncertainty = uncertainty[rows] if uncertainty else Uncertainty.of(len(rows))
    if uncertainty.has_errors:  # Repeats are then not merged.
        distinct = len(rows)
    task = Task(
        X[rows], y[rows], uncertainty, input_of, distinct, settings, timeline, is_grouped, on_step
    )
    if (gaps := np.isnan(task.X)).any():
        task = _without_gaps(task)
    # Limiting the threads takes as long as a step of a small fit, so it is done once, here.
    with one_thread() if distinct < THREADS_PAY_FROM else nullcontext():
        mixture = learn_auto(task) if settings.finds_outliers else learn_plain(task, inputs, target)
    return Fit(replace(task, on_step=None), places, gaps, mixture)


def refit(earlier: Fit, rows: Indices, settings: Settings) -> Fit:
    """From scratch, to these rows of its task, with its gaps as it filled them."""
    task = earlier.task.on(rows)
    return fit(
        task.X,
        task.y,
        settings,
        uncertainty=task.uncertainty,
        input_of=task.input_of,
        timeline=task.timeline,
        is_grouped=task.is_grouped,
    )


def _without_gaps(task: Task) -> Task:
    """A gap takes its expected value, and its row is noisier by what a pilot fit says it hides."""
    X, given = task.X, task.uncertainty
    if np.isnan(X).all(axis=0).any():
        raise InputError("An input has no value in any of the rows to learn from.")
    donors = Donors(X[:, task.columns], task.input_of[task.columns])
    task, hidden = replace(task, X=donors.filled(X)), np.zeros(len(X))
    sample = np.arange(0, len(X), len(X) // PILOT_ROWS + 1)
    for _ in range(PILOTS):
        some = replace(task.on(sample), settings=replace(task.settings, model="robust"))
        pilot = learn_auto(some).candidates[0]
        noise = pilot.process.noise_variance(pilot.problem.rows.X).mean()
        for rows, draws in donors.draws(X):
            means = pilot.posterior.mean(pilot.inputs.forward(np.vstack([task.X[rows], *draws])))
            means = means.reshape(-1, len(rows))
            hidden[rows] = ((means[1:] - means[0]) ** 2).mean(axis=0)
        task = replace(task, uncertainty=replace(given, relative=given.relative + hidden / noise))
    return task
