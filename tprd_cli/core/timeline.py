"""Which column is time."""

from dataclasses import dataclass

import numpy as np

from tprd_cli.core.arrays import Array, Indices, number_columns
from tprd_cli.core.periods import FEWEST_LEVELS, spacing

CALENDAR = {"day": 1.0, "week": 7.0, "year": 365.2425}  # in days
USUAL_STEPS = (4, 7, 12, 24)  # quarters, days, months and hours, where no dates say which


@dataclass(frozen=True)
class Timeline:
    """A column of X. Dates count days. `period` is one that the user has fixed."""

    column: int
    is_date: bool = False
    period: float | None = None

    def usual_periods(self, X: Array) -> list[float]:
        if self.is_date:
            return list(CALENDAR.values())
        levels = np.unique(X[:, self.column])
        span = float(levels[-1] - levels[0])
        step = span / max(round(span / spacing(levels)), 1) if is_regular(levels) else 0.0
        return sorted({1.0, *(round(count * step, 9) for count in USUAL_STEPS)})  # 1.0: years


def regular_timeline(X: Array, input_of: Indices) -> Timeline | None:
    """The first column that has another value in nearly every row, at regular steps."""
    for column in number_columns(input_of):
        levels = np.unique(X[:, column])
        if len(levels) >= max(0.9 * len(X), FEWEST_LEVELS) and is_regular(levels):
            return Timeline(column)
    return None


def is_regular(levels: Array) -> bool:
    """Whether most gaps are the smallest, give or take the length of a month."""
    gaps = np.diff(levels)
    return len(gaps) > 0 and bool(np.mean(gaps < 1.25 * gaps.min()) > 0.7)
