"""Finds inputs that act as groups: those for which a new value is much harder than a new row."""

from collections.abc import Iterator

import numpy as np

from tprd_cli.core.arrays import Indices
from tprd_cli.core.fit import Fit
from tprd_cli.core.holding_out import FEWEST_LABELS, held_out, labels_of
from tprd_cli.core.prediction import Prediction

NOTABLE_RATIO = 2.0  # of the errors
SCREENED_ROWS = 600


def hard_inputs(fit: Fit, usual: Prediction) -> Iterator[tuple[int, int, Prediction]]:
    """Each one's number, its count of values, and the rows as predicted from its other values.

    `usual` is the prediction that the scores stand on. Both are for the task's rows.
    """
    seen = [labels_of(fit.X)]
    for number in range(fit.task.inputs):
        labels = labels_of(fit.X[:, fit.input_of == number])
        values = int(labels.max()) + 1
        # Two inputs may split the rows alike, as a site's two coordinates do.
        if not FEWEST_LABELS <= values <= len(labels) / 2 or any((labels == s).all() for s in seen):
            continue
        seen.append(labels)
        if len(labels) > 2 * SCREENED_ROWS:
            rows = _whole_groups(labels)
            some = fit.on(rows)
            if not _is_harder(some, held_out(some, labels[rows]), some.leave_one_out):
                continue
        if _is_harder(fit, prediction := held_out(fit, labels), usual):
            yield number, values, prediction


def _is_harder(fit: Fit, prediction: Prediction, usual: Prediction) -> bool:
    new, old = (np.hypot.reduce((fit.y - p.mean)[fit.leader.kept]) for p in (prediction, usual))
    return bool(new >= NOTABLE_RATIO * old and new > 1e-3 * fit.spread * np.sqrt(len(fit.y)))


def _whole_groups(labels: Indices) -> Indices:
    """A sample of the labels, with up to a twentieth of the rows for each."""
    rng = np.random.default_rng(0)
    sizes = np.bincount(labels)
    most = SCREENED_ROWS // min(len(sizes), 20)
    thinned = np.flatnonzero(rng.random(len(labels)) * sizes[labels] < most)
    order = np.argsort(rng.permutation(len(sizes))[labels[thinned]], kind="stable")
    return np.sort(thinned[order[:SCREENED_ROWS]])
