"""Summarises a score over many splits."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Interval(NamedTuple):
    value: float
    low: float
    high: float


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
