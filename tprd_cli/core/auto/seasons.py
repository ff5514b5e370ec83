"""Adds seasons to a hypothesis, for as long as its errors repeat and the evidence agrees."""

import math
from dataclasses import replace

import numpy as np

from tprd_cli.core.arrays import number_columns
from tprd_cli.core.auto.hypothesis import Hypothesis, Known
from tprd_cli.core.auto.terms import for_each_series, season
from tprd_cli.core.auto.trial import Trial, attempt
from tprd_cli.core.periods import Period, likely_periods, refined
from tprd_cli.core.transforms import Identity
from tprd_cli.core.units import InputUnits

MOST_SEASONS = 3
# How surprising a period must be, as −ln of its chance under noise, to be worth a fit: if it is a
# usual one, or not; as the first season, and as a later one. A fit without any season bends to the
# first, and can hide it, so the likeliest usual period is always tried.
SURPRISE = {True: (-math.inf, 4.0), False: (6.0, 20.0)}
SEASON_COST = 3.0  # nats: prior odds of 1 to 20, beside those of the period's choice
MANY_LEVELS = 30


def seasonal(trial: Trial) -> Trial:
    """With its seasons. A series' first transform, or its gross values, may have hidden them."""
    best, h = with_seasons(trial), trial.hypothesis
    if not h.task.timeline:
        return best
    if not best.hypothesis.seasons and not isinstance(h.transform, Identity):
        other = with_seasons(attempt(replace(h, transform=Identity()), {}))
        best = other if other.hypothesis.seasons and other.evidence > best.evidence else best
    if (gross := ~h.kept).sum() >= 3:
        other = with_seasons(attempt(replace(h, kept=h.kept | gross, transform=Identity()), {}))
        is_foreseen = np.abs(other.misses) < np.abs(trial.misses) / 5
        # Values that a season foresees are its peaks, however far out they lie.
        if other.hypothesis.seasons and (peaks := gross & is_foreseen).sum() > gross.sum() / 2:
            return attempt(replace(other.hypothesis, trusted=peaks), other.known)
    return best


def with_seasons(trial: Trial, *, again: bool = False) -> Trial:
    """`again` says that there has been a search already, on a sample or among outliers."""
    while len(trial.hypothesis.seasons) < MOST_SEASONS:
        # A fit without the season has bent to it, so the new ones start afresh.
        known: Known = {term: trial.known[term] for term in trial.hypothesis.seasons}
        others = [attempt(h, known, warm_up=True) for h in _with_next_season(trial, again)]
        best = max([trial, *others], key=lambda each: each.evidence)
        if best is trial:
            break
        trial = best
    return trial


def with_season(
    h: Hypothesis, column: int, period: float, *, tried: float, is_exact: bool
) -> Hypothesis:
    """The column loses any transform, under which it would not repeat."""
    task, inputs = h.task, h.inputs
    if column in inputs.transforms:
        others = {j: transform for j, transform in inputs.transforms.items() if j != column}
        inputs = InputUnits.of(task.X, task.input_of, others)
    length = period / float(np.asarray(inputs.standardiser.spread)[column])
    cycles = float(np.ptp(task.X[:, column])) / period
    cost = SEASON_COST + math.log(tried)
    term = season(int(task.input_of[column]), length, 1e-6 if is_exact else 0.2 / cycles, cost)
    return replace(h, inputs=inputs, seasons=(*h.seasons, for_each_series(term, task.labels)))


def _with_next_season(trial: Trial, again: bool) -> list[Hypothesis]:
    """With the likeliest usual period of the errors, and with the likeliest other one."""
    h, timeline = trial.hypothesis, trial.hypothesis.task.timeline
    X, input_of, errors = h.task.X[h.kept], h.task.input_of, trial.errors[h.kept]
    limit = 8 * np.median(np.abs(errors))
    errors = errors.clip(-limit, limit)  # One large error would raise all of the background.
    found: list[tuple[int, Period]] = []
    for column in number_columns(input_of):
        x = X[:, column]
        if timeline and column == timeline.column:
            taken = [length for j, length in trial.gaussian.seasons if j == column]
            usual = timeline.usual_periods(h.task.X)
            usual = [length for length in usual if not np.isclose(length, taken, 1e-3).any()]
            found += [(column, period) for period in likely_periods(x, errors, usual)]
        elif len(np.unique(x)) >= MANY_LEVELS:
            cycles_per_row = 20 if len(input_of) == 1 else 1
            found += [(column, period) for period in likely_periods(x, errors, (), cycles_per_row)]
    found.sort(key=lambda each: each[1].surprise)
    best = {period.is_usual: (column, period) for column, period in found}
    return [
        with_season(h, j, refined(X[:, j], errors, period), tried=period.tried, is_exact=is_usual)
        for is_usual, (j, period) in best.items()
        if period.surprise > SURPRISE[is_usual][again or bool(h.seasons)]
    ]
