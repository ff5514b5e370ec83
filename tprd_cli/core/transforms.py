"""Monotone maps of a target or an input, and the standardisation that every fit starts with."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from tprd_cli.core.arrays import Array, Indices

FAR = 1e100  # In standard deviations; the square of anything further could overflow.


class Transform(ABC):
    """An increasing function. A subclass is a dataclass of numbers, so that it can be saved."""

    @abstractmethod
    def forward(self, values: Array) -> Array: ...

    @abstractmethod
    def inverse(self, values: Array) -> Array: ...

    @abstractmethod
    def ln_slope(self, values: Array) -> Array:
        """The logarithm of the derivative of `forward`: the Jacobian term of a density."""


@dataclass(frozen=True)
class Identity(Transform):
    def forward(self, values: Array) -> Array:
        return values

    def inverse(self, values: Array) -> Array:
        return values

    def ln_slope(self, values: Array) -> Array:
        return np.zeros_like(values)


@dataclass(frozen=True)
class Standardiser:
    """(x − centre)/spread, for a vector or for each column of a matrix."""

    centre: Array | float = 0.0
    spread: Array | float = 1.0

    @classmethod
    def of(cls, values: Array, groups: Indices | None = None) -> Self:
        """By the mean and standard deviation; a constant gets a spread of one.

        Columns that share one of `groups` are a category's indicators, and stay as they are.
        """
        low, high = values.min(axis=0), values.max(axis=0)
        varies = low < high
        # Squares of the values themselves may overflow or vanish.
        size = np.where(varies, np.maximum(-low, high), 1.0)
        unit = values / size
        unit *= varies
        mean = unit.sum(axis=0) / len(unit)
        unit -= mean
        centre = np.where(varies, size * mean, low + 0.0)
        spread = np.where(varies, size * np.sqrt(np.vecdot(unit.T, unit.T) / len(unit)), 1.0)
        if groups is not None:
            is_indicator = np.bincount(groups)[groups] > 1
            centre[is_indicator], spread[is_indicator] = 0.0, 1.0
        return cls(centre, spread) if values.ndim > 1 else cls(float(centre), float(spread))

    def forward(self, values: Array) -> Array:
        with np.errstate(over="ignore"):
            standard: Array = values - self.centre
            standard /= self.spread
        return standard.clip(-FAR, FAR, out=standard)

    def inverse(self, values: Array) -> Array:
        return self.centre + self.spread * values
