"""Looks for the set of outliers with the highest evidence, from several kinds of start."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from tprd_cli.core.arrays import Mask
from tprd_cli.core.auto.terms import local_feature
from tprd_cli.core.auto.trial import Trial, attempt, ranked

Start = Callable[[Trial], Trial | None]

TRIMMED, TRIMMINGS = 0.25, 2
USUAL_ERROR = 3 / 0.6745  # times the median error: three standard deviations of a Gaussian
SMALL_ERROR = 0.8  # of the median outlier's
DOUBTFUL = 20.0  # log odds
LARGEST_CLUSTER = 100  # rows


def screen(trial: Trial, starts: Sequence[Start] = ()) -> list[Trial]:
    """The local optima that the trial and the starts lead to, the best first.

    Where most targets have one value, all others would seem outliers, so only gross ones are.
    """
    if not trial.hypothesis.task.is_continuous:
        return [trial]
    optima = [ascend(trial)]
    for propose in starts:
        # A rival that discounts the rows of a spike shows where it is.
        origins = ranked(optima) if propose is with_feature else optima[:1]
        if start := next(filter(None, map(propose, origins)), None):
            optima.append(ascend(start, visited=optima[0]))
            optima.sort(key=lambda each: -each.evidence)
        if changed := _with_lasting_change(optima[0]):
            return screen(changed, starts)
    return optima


def ascend(trial: Trial, visited: Trial | None = None) -> Trial:
    """Gives each row its likelier verdict and fits again, for as long as the evidence rises."""
    while True:
        kept = trial.verdicts
        promised = np.abs(trial.log_odds[kept != trial.kept]).sum()
        # A large table takes a few changes in its last fit, since each fit is a pass over it.
        least = trial.hypothesis.tolerance if trial.hypothesis.problem.is_exact else len(kept) / 20
        if promised < least or (visited and (kept == visited.kept).all()):
            return trial
        other = _keeping(trial, kept)
        if not other or other.evidence <= trial.evidence:
            return trial
        if other.evidence < trial.evidence + trial.hypothesis.tolerance:
            return other
        trial = other


def from_trimmed(best: Trial) -> Trial | None:
    """Outliers hide each other, so this starts afresh without the worst rows (Rousseeuw 1984)."""
    if _is_usual(best)[best.kept].all():
        return None
    trimmed = best
    for round_ in range(TRIMMINGS):
        sizes = np.abs(trimmed.errors)
        h = replace(best.hypothesis, kept=sizes <= np.quantile(sizes, 1 - TRIMMED, method="higher"))
        if h.is_constant:
            return None
        trimmed = attempt(h, trimmed.known if round_ else {}, tolerance=math.inf)
    return (
        None if (_is_usual(trimmed) == best.kept).all() else _keeping(trimmed, _is_usual(trimmed))
    )


def with_small_outliers(best: Trial) -> Trial | None:
    """Good rows in a steep region can only be predicted from each other, so they return at once."""
    if best.kept.all():
        return None
    is_small = np.abs(best.misses) < SMALL_ERROR * np.median(np.abs(best.misses[~best.kept]))
    doubtful = ~best.kept & is_small & (best.log_odds < DOUBTFUL)
    return _keeping(best, best.kept | doubtful) if doubtful.any() else None


def with_feature(best: Trial) -> Trial | None:
    """Takes the tightest cluster of outliers for a spike or a step of the curve."""
    h, rows = best.hypothesis, np.flatnonzero(~best.kept)
    if len(rows) < 3:
        return None
    from scipy.spatial import KDTree

    X, share = h.X, len(rows) / len(best.kept)
    coordinates = best.gaussian.process.coordinates(X)
    some = rows[:: len(rows) // LARGEST_CLUSTER**2 + 1]
    nearest = KDTree(coordinates).query(coordinates[some], min(LARGEST_CLUSTER, len(X)))[1]
    # Among a row's nearest, the outliers' lead over the other rows.
    leads = np.where(best.kept[nearest], -1, 1).cumsum(axis=1)
    centre, last = np.unravel_index(leads.argmax(), leads.shape)
    lead, size, nearest = int(leads.max()), int(last) + 1, nearest[centre]
    # A cluster that scattered outliers would form by chance is not worth a fit.
    if lead < 3 or len(rows) * share ** (lead - 1) > 1:
        return None
    cluster, kept = nearest[:size], best.kept.copy()
    kept[cluster] = True
    height = math.sqrt(np.mean(best.errors[cluster] ** 2))
    around, input_of = X[nearest[: size + 2], h.task.columns], h.task.input_of[h.task.columns]
    feature = local_feature(around, input_of, height, math.log(len(X) / size))
    return attempt(replace(h, features=(*h.features, feature), kept=kept), best.known)


def _with_lasting_change(best: Trial) -> Trial | None:
    """Three or more outliers that end a series are its new level, unless they are one mark.

    No later row can show which they are, and a forecast that ignored them would be sure and wrong.
    """
    h, timeline = best.hypothesis, best.hypothesis.task.timeline
    if not timeline or best.kept.all():
        return None
    times = h.task.X[:, timeline.column]
    last = times > times[best.kept].max()
    if len(np.unique(h.task.y[last])) < 3 or len(np.unique(best.misses[last] > 0)) > 1:
        return None
    return attempt(replace(h, kept=h.kept | last, trusted=h.trusted | last), {})


def _is_usual(trial: Trial) -> Mask:
    usual: Mask = np.abs(trial.errors) <= USUAL_ERROR * np.median(np.abs(trial.errors))
    return usual


def _keeping(trial: Trial, kept: Mask) -> Trial | None:
    h = replace(trial.hypothesis, kept=kept | trial.hypothesis.trusted)
    return None if h.is_constant else attempt(h, trial.known)
