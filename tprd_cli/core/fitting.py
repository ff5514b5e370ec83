"""From arrays and settings to a fitted model."""

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.auto.model import learn_auto
from tprd_cli.core.copies import canonical_rows
from tprd_cli.core.fit import Fit
from tprd_cli.core.plain import learn_plain
from tprd_cli.core.search.search import OnStep
from tprd_cli.core.settings import Settings
from tprd_cli.core.task import Task
from tprd_cli.core.timeline import Timeline
from tprd_cli.core.units import InputUnits, TargetUnits
from tprd_cli.errors import InputError


def fit(
    X: Array,
    y: Array,
    settings: Settings,
    *,
    groups: Indices | None = None,
    inputs: InputUnits | None = None,
    target: TargetUnits | None = None,
    timeline: Timeline | None = None,
    on_step: OnStep = None,
) -> Fit:
    """Learns the model that `settings` name.

    Args:
        X: (rows, columns), in any units.
        y: (rows,), in any units.
        groups: (columns,), the input that each column belongs to; by default, one each.
        inputs, target: the units of one of the paper's models, if not the rows' own.
        timeline: the column that is time, if the user or its type says so.
        on_step: called once for each evaluation of the likelihood.
    """
    if len(y) < 2:
        raise InputError(f"A fit needs at least two rows, and there is {len(y)}.")
    groups = np.arange(X.shape[1]) if groups is None else groups
    rows, places, distinct = canonical_rows(X, y)
    task = Task(X[rows], y[rows], groups, distinct, settings, timeline, on_step)
    mixture = learn_auto(task) if settings.finds_outliers else learn_plain(task, inputs, target)
    return Fit(settings, task.X, task.y, groups, places, mixture, timeline)
