"""How each input acts on the target, and which two act together."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from tprd_cli.campaign.factors import Factor, factors_of
from tprd_cli.core.arrays import Array
from tprd_cli.core.dependence import Dependence
from tprd_cli.core.fit import Fit
from tprd_cli.core.prediction import check_probability
from tprd_cli.core.student import Student
from tprd_cli.encoding.encoding import Encoding

POINTS, LONE_POINTS, MOST_POINTS = 21, 101, 1001  # of a curve: usually, alone, and with seasons
MAP_POINTS, MOST_CURVES = 13, 6
SLIGHT_INTERACTION = 0.05  # of the target's sd


class Effect(NamedTuple):
    """The mean prediction over the table's rows, had they all this value of the input."""

    factor: Factor
    values: Array
    mean: Array
    lower: Array
    upper: Array


class Interaction(NamedTuple):
    """The same for two inputs. `means` has a row for each of the second's values."""

    factors: tuple[Factor, Factor]
    values: tuple[Array, Array]
    means: Array


@dataclass(frozen=True)
class Effects:
    fit: Fit
    encoding: Encoding
    level: float = 0.95

    def __post_init__(self) -> None:
        check_probability("level", self.level)

    @cached_property
    def factors(self) -> list[Factor]:
        return factors_of(self.fit, self.encoding)

    @cached_property
    def curves(self) -> list[Effect]:
        return [self._curve(factor) for factor in self.factors]

    def to_frame(self) -> pd.DataFrame:
        frames = [
            pd.DataFrame(
                {"input": factor.column.name, "value": factor.cells(values)}
                | {"mean": mean, "lower": lower, "upper": upper}
            )
            for factor, values, mean, lower, upper in self.curves
        ]
        return pd.concat(frames, ignore_index=True)

    @cached_property
    def strongest_pair(self) -> tuple[Factor, Factor, float] | None:
        """With the sd of what their separate effects leave, if that is worth a look.

        The one with more values comes first, and a number before a category.
        """
        found = self._dependence.strongest_pair()
        if not found or found[2] < SLIGHT_INTERACTION:
            return None
        pair = (self.factors[number] for number in found[:2])
        first, second = sorted(pair, key=lambda each: (each.column.has_labels, -len(each.seen)))
        return first, second, found[2] * self.fit.spread

    def interaction(self, first: Factor, second: Factor) -> Interaction:
        """Of a category with many levels, it shows the commonest."""
        across, by = (self._grid(factor, MAP_POINTS) for factor in (first, second))
        if second.column.has_labels:
            counts = np.array([np.count_nonzero(second.values == value) for value in by])
            by = np.sort(by[np.argsort(-counts, kind="stable")[:MOST_CURVES]])
        columns, means = first.columns | second.columns, []
        for value in by:
            X = np.zeros((len(across), len(columns)))
            X[:, first.columns] = first.column.expand(across)
            X[:, second.columns] = second.column.expand(np.array([value]))
            means.append(self._dependence.mean(columns, X[:, columns]))
        return Interaction((first, second), (across, by), np.array(means))

    @cached_property
    def _dependence(self) -> Dependence:
        return Dependence(self.fit)

    def _curve(self, factor: Factor) -> Effect:
        cycles = [
            np.ptp(factor.seen) / period for j, period in self.fit.seasons if factor.columns[j]
        ]
        usual = POINTS if self.factors[1:] else LONE_POINTS
        values = self._grid(factor, min(max([usual, *(int(12 * c) for c in cycles)]), MOST_POINTS))
        places = np.interp(
            np.nan_to_num(factor.values, nan=np.median(factor.seen)), values, np.arange(len(values))
        )
        mean, sd = self._dependence.effect(factor.columns, factor.column.expand(values), places)
        # The noise's size is learned from the same rows.
        reach = sd * Student(max(len(self.fit.y) - 1, 2)).quantile((1 + self.level) / 2)
        lower, mean, upper = np.clip([mean - reach, mean, mean + reach], *self.fit.mixture.bounds)
        return Effect(factor, values, mean, lower, upper)

    def _grid(self, factor: Factor, points: int) -> Array:
        """A category's levels, and both values of a switch. Otherwise it spans the data."""
        seen = factor.seen
        if factor.column.has_labels or len(seen) <= 2:
            return seen
        if factor.is_whole and seen[-1] - seen[0] < 1.5 * points:
            return np.arange(seen[0], seen[-1] + 1)
        values = factor.between(seen[0], seen[-1], np.linspace(0, 1, points))
        return np.unique(
            values.round() if factor.is_whole and np.ptp(seen) > 5 * points else values
        )
