"""Fitting and scoring one split, and summarising a score over many."""

import time
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tprd_cli.core.fitted import Fit
from tprd_cli.core.fitting import fit
from tprd_cli.core.scaling import Scale
from tprd_cli.core.settings import Settings
from tprd_cli.experiments.protocol import Split


class Interval(NamedTuple):
    value: float
    low: float
    high: float


def score(split: Split, settings: Settings) -> tuple[Fit, dict[str, float]]:
    """The fit, and its scores on the test rows, in standardised units."""
    start = time.thread_time()
    # The split is standardised already, by statistics that its outliers have not touched.
    fitted = fit(split.X, split.y, settings, groups=split.groups, target=Scale(0.0, 1.0))
    prediction, y = fitted.predict(split.X_test), split.y_test
    seconds = time.thread_time() - start
    lower, upper = prediction.interval(0.95)
    return fitted, {
        "mse": float(np.mean((prediction.mean - y) ** 2)),
        "nlpd": -float(np.mean(prediction.log_density(y))),
        "coverage": float(np.mean((lower <= y) & (y <= upper))),
        "seconds": seconds,
    }


def band(values: ArrayLike) -> Interval:
    """The median, and the range of the central 95%."""
    return Interval(*np.quantile(np.asarray(values), [0.5, 0.025, 0.975]).tolist())


def mean_interval(values: ArrayLike, overlap: float = 0.0) -> Interval:
    """The mean of one value per split, with its 95% t interval.

    With `overlap` = test rows / training rows, the interval allows for the splits sharing their
    rows (Nadeau and Bengio 2003), and so speaks of new data and not just of new splits.
    """
    from scipy.special import stdtrit

    sample = np.asarray(values, dtype=float)
    mean, count = float(sample.mean()), len(sample)
    half = float(stdtrit(count - 1, 0.975) * sample.std(ddof=1) * np.sqrt(1 / count + overlap))
    return Interval(mean, mean - half, mean + half)


def geometric_interval(ratios: ArrayLike) -> Interval:
    """The geometric mean of paired ratios, with its 95% interval."""
    return Interval(*np.exp(mean_interval(np.log(ratios))).tolist())
