"""How well a model forecasts: the last stretch of time, predicted from the rows before it."""

import math
from typing import NamedTuple

import numpy as np

from tprd_cli.core import fitting
from tprd_cli.core.arrays import Array
from tprd_cli.core.fit import Fit
from tprd_cli.core.prediction import Prediction

LAST_STRETCH = 0.1  # of the distinct times
FEWEST_TIMES, FEWEST_ROWS = 10, 20


class Backtest(NamedTuple):
    """`naive` repeats the last `season` if that is not zero, and otherwise the last value."""

    y: Array
    prediction: Prediction
    naive: Prediction
    season: float


def backtest(fit: Fit) -> Backtest | None:
    """A new fit to the earlier rows. Outliers are neither scored nor repeated."""
    if not fit.timeline:
        return None
    X, y, trusted = fit.X[fit.places], fit.y[fit.places], ~fit.discounted
    times = X[:, fit.timeline.column]
    levels = np.unique(times[trusted])
    if len(levels) < FEWEST_TIMES or len(y) < FEWEST_ROWS:
        return None
    is_past = times < levels[-round(LAST_STRETCH * len(levels))]
    earlier = fitting.refit(fit, fit.places[is_past], fit.settings)
    past, later = is_past & trusted, ~is_past & trusted
    periods = [
        p for j, p in earlier.seasons if j == fit.timeline.column and 2 * p < np.ptp(times[past])
    ]
    season = _common_season(periods)
    # Each combination of categories is a series of its own, if it has a past.
    series, naive = fit.series, np.empty((2, len(y)))
    order = np.argsort(series, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(series[order])) + 1):
        known, new = rows[past[rows]], rows[later[rows]]
        if len(new):
            known = known if len(known) and np.ptp(times[known]) > season else np.flatnonzero(past)
            naive[:, new] = _naive(times[known], y[known], times[new], season)
    return Backtest(
        y[later],
        earlier.predict(X[later], fit.task.uncertainty[fit.places[later]]),
        Prediction.gaussian(*naive[:, later]),
        season,
    )


def _common_season(periods: list[float]) -> float:
    """The longest, in whole cycles of the next if that hardly moves it: 52 weeks for a year."""
    *shorter, longest = sorted(periods) or [0.0]
    whole = round(longest / shorter[-1]) * shorter[-1] if shorter else longest
    return whole if math.isclose(whole, longest, rel_tol=0.01) else longest


def _naive(times: Array, y: Array, new: Array, season: float) -> tuple[Array, Array]:
    """The mean and sd of a random walk in steps of one season, or else of one gap."""
    levels, index = np.unique(times, return_inverse=True)
    means = np.bincount(index, y) / np.bincount(index)
    lag = season or float(np.median(np.diff(levels)))
    steps = np.ceil((new - levels[-1]) / lag - 0.01).clip(1)
    has_earlier = times - 0.99 * lag >= levels[0]
    changes = (y - np.interp(times - lag, levels, means))[has_earlier]
    sd = np.hypot.reduce(np.abs(changes)) / np.sqrt(len(changes)) + np.finfo(float).tiny
    source = new - steps * lag if season else new
    return np.interp(source, levels, means), sd * np.sqrt(steps)
