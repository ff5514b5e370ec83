"""The settings that may be run: each input's range or levels."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tprd_cli.campaign.factors import Factor
from tprd_cli.core.arrays import Array, Mask
from tprd_cli.encoding.encoding import Encoding
from tprd_cli.errors import InputError, SettingError
from tprd_cli.reading.cells import as_text
from tprd_cli.reading.frames import as_table
from tprd_cli.wording import listed, quoted

DIGITS = 4  # of a range's width; nobody sets a dial more finely


@dataclass(frozen=True)
class Range:
    """Maps shares, from 0 to 1, to the values that an input may take."""

    factor: Factor
    allowed: Array  # a category's levels, or the two ends

    def values(self, shares: Array) -> Array:
        if self.factor.column.has_labels:
            return self.allowed.take((shares * len(self.allowed)).astype(np.intp), mode="clip")
        low, high = self.allowed
        values = self.factor.between(low, high, shares)
        if self.factor.is_whole and low % 1 == high % 1 == 0:
            return values.round()
        # A dose that spans decades needs digits at its low end too.
        step = np.diff(self.factor.between(low, high, np.array([0, 0.1, 0.9, 1])))[::2].min()
        digits = DIGITS - 2 - math.floor(math.log10(step or 1))
        return values.round(min(digits, 300)).clip(low, high)

    def shares(self, values: Array) -> Array:
        """Of the nearest values that are allowed."""
        if self.factor.column.has_labels:
            return (np.searchsorted(self.allowed, values) + 0.5) / len(self.allowed)
        start, end = self.factor.transform.forward(self.allowed)
        shares: Array = (self.factor.transform.forward(values) - start) / ((end - start) or 1)
        return np.nan_to_num(shares, nan=0.5).clip(0, 1)

    def admits(self, X: Array) -> Mask:
        own = X[:, self.factor.columns]
        if self.factor.column.has_labels:
            return np.isin(own.argmax(axis=1), self.allowed)
        inside: Mask = (self.allowed[0] <= own[:, 0]) & (own[:, 0] <= self.allowed[1])
        return inside


def given_ranges(
    factors: Sequence[Factor], encoding: Encoding, ranges: Iterable[tuple[str, object]]
) -> dict[int, Range]:
    """By the input's place. Each is one value, a pair of ends, or some levels."""
    given = {}
    for name, ends in ranges:
        place = encoding.number_of(str(name)) - 1
        if place == len(factors):
            raise SettingError(f"{quoted(name)} is the group; suggestions are for a new one.")
        if place in given:
            raise SettingError(f"{quoted(name)} has more than one range; choose one.")
        cells = [ends] if isinstance(ends, str) or not isinstance(ends, Iterable) else list(ends)
        given[place] = _range(factors[place], cells)
    return given


def usual_range(factor: Factor) -> Range:
    """The data's own. A date stays at the latest, since nobody can choose an earlier one."""
    if factor.column.has_labels:
        return Range(factor, factor.seen)
    return Range(factor, factor.seen[[-1 if factor.column.kind == "date" else 0, -1]])


def _range(factor: Factor, cells: list[object]) -> Range:
    column, texts = factor.column, [as_text(cell) for cell in cells]
    name = quoted(column.name)
    try:
        values = column.read(
            as_table(pd.DataFrame({column.name: pd.Series(texts, dtype=object)})), 0
        )
    except InputError:
        values = np.full(len(texts), np.nan)
    if column.has_labels and texts:
        for place in np.flatnonzero(~np.isin(values, factor.seen)):
            levels = listed(map(quoted, factor.cells(factor.seen)), 12)
            raise SettingError(f"{name} has no level {quoted(texts[place])}; it has {levels}.")
        return Range(factor, np.unique(values))
    if len(values) not in (1, 2) or not np.isfinite(values).all():
        kind = {"date": "date", "category": "level"}.get(column.kind, "number")
        raise SettingError(
            f"The range of {name} must be LOW:HIGH or one {kind}, not {quoted(':'.join(texts))}."
        )
    if values[0] > values[-1]:
        raise SettingError(f"The range of {name} is empty: {texts[0]} is above {texts[1]}.")
    return Range(factor, values[[0, -1]])
