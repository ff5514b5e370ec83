"""Predicts each row from the rows with other labels, at the fit's hyperparameters."""

from dataclasses import replace

import numpy as np

from tprd_cli.core.arrays import Array, Indices, is_number
from tprd_cli.core.candidate import Candidate
from tprd_cli.core.fit import Fit
from tprd_cli.core.prediction import Component, Prediction
from tprd_cli.core.problem import APPROXIMATE_ABOVE
from tprd_cli.core.solvers.base import Conditional
from tprd_cli.core.solvers.dense import DensePosterior
from tprd_cli.core.solvers.repeats import distinct_rows

FOLDS = 5
FEW_REPLICATES = 0.03  # of the rows; so few cannot move a score
FEWEST_LABELS = 4  # With fewer, what is left says nothing of the one that is held out.


def labels_of(X: Array) -> Indices:
    """Equal for equal rows, and counted from zero."""
    return distinct_rows(X)[1]


def inseparable(X: Array, input_of: Indices, is_grouped: bool) -> Indices | None:
    """Labels the rows that a score must hold out together: a group, or else replicates.

    None if each row stands alone. So it does among mere categories, which have no new settings.
    """
    if is_grouped:
        return labels_of(X[:, input_of == input_of[-1]])
    labels = labels_of(X)
    return (
        labels
        if is_number(input_of).any()
        and FEWEST_LABELS <= labels.max() + 1 < (1 - FEW_REPLICATES) * len(X)
        else None
    )


def held_out(fit: Fit, labels: Indices) -> Prediction:
    """For the task's rows. Those with equal inputs must have equal labels."""

    def component(candidate: Candidate) -> Component:
        repeats, merged = candidate.problem.repeats, np.empty_like(labels)
        merged[repeats.index] = labels[candidate.kept]
        with candidate.problem.threads():
            given = _given_others(candidate, merged[: len(repeats.merged)])
        return candidate.of_all_rows(repeats.spread(given, candidate.process), fit.task)

    return fit.mixed(component)


def _given_others(candidate: Candidate, labels: Indices) -> Conditional:
    """Of the distinct rows. A large table has folds of labels in place of single ones."""
    posterior, rows = candidate.distinct_posterior, candidate.problem.distinct
    if len(np.unique(labels)) in (1, len(rows)):
        return posterior.leave_one_out()
    if isinstance(posterior, DensePosterior):
        return posterior.held_out(labels)
    if len(rows) <= APPROXIMATE_ABOVE:
        return DensePosterior(candidate.process, rows).held_out(labels)
    folds, moments = np.unique(labels, return_inverse=True)[1] % FOLDS, np.empty((3, len(rows)))
    for test in (folds == fold for fold in np.unique(folds)):
        others = replace(candidate.problem, rows=rows[~test]).posterior(candidate.theta)
        given = others.predict(rows.X[test])
        moments[:, test] = np.broadcast_arrays(*given[:3])
    return Conditional(moments[0], moments[1], moments[2], given.n)
