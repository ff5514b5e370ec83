"""Monotone maps of a target or an input, and the standardisation that every fit starts with."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from tprd_cli.core.arrays import Array, Indices, is_number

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
    def of(cls, values: Array, input_of: Indices | None = None) -> Self:
        """By the mean and standard deviation; a constant gets a spread of one.

        Columns that share an input stand for a label, and stay as they are.
        """
        first = values[0] + 0.0
        # Squares of the values themselves may overflow or vanish, and a constant must give zeros.
        unit = values / 2 - first / 2
        size = np.abs(unit).max(axis=0)
        unit /= size + (size == 0)
        mean = unit.sum(axis=0) / len(unit)
        unit -= mean
        centre = first + size * mean + size * mean
        spread = size * np.sqrt(np.vecdot(unit.T, unit.T) / len(unit)) * 2 + (size == 0)
        if input_of is not None:
            is_indicator = ~is_number(input_of)
            centre[is_indicator], spread[is_indicator] = 0.0, 1.0
        return cls(centre, spread) if values.ndim > 1 else cls(float(centre), float(spread))

    def forward(self, values: Array) -> Array:
        with np.errstate(over="ignore"):
            standard: Array = np.asarray(values - self.centre)
            standard /= self.spread
        return standard.clip(-FAR, FAR, out=standard)

    def inverse(self, values: Array) -> Array:
        return self.centre + self.spread * values


@dataclass(frozen=True)
class Curved(Transform):
    """A curve from `low` to `high`, continued on both sides as a straight line.

    So every number has an image, and an inverse such as exp cannot explode beyond the data.
    """

    low: float
    high: float

    @abstractmethod
    def curve(self, x: Array) -> Array: ...

    @abstractmethod
    def uncurve(self, z: Array) -> Array: ...

    @abstractmethod
    def slope(self, x: Array) -> Array: ...

    def forward(self, values: Array) -> Array:
        inside = values.clip(self.low, self.high)
        with np.errstate(over="ignore"):
            beyond: Array = (values - inside) * self.slope(inside)
        return self.curve(inside) + beyond

    def inverse(self, values: Array) -> Array:
        inside = values.clip(*self.curve(np.array([self.low, self.high])))
        x = self.uncurve(inside)
        beyond: Array = (values - inside) / self.slope(x)
        return x + beyond

    def ln_slope(self, values: Array) -> Array:
        return np.log(self.slope(values.clip(self.low, self.high)))


@dataclass(frozen=True)
class Log(Curved):
    def curve(self, x: Array) -> Array:
        return np.log(x)

    def uncurve(self, z: Array) -> Array:
        return np.exp(z)

    def slope(self, x: Array) -> Array:
        return 1 / x


@dataclass(frozen=True)
class SquareRoot(Curved):
    def curve(self, x: Array) -> Array:
        return np.sqrt(x)

    def uncurve(self, z: Array) -> Array:
        return z * z

    def slope(self, x: Array) -> Array:
        return 0.5 / np.sqrt(x)


@dataclass(frozen=True)
class Logit(Curved):
    """The log odds of a share of `whole`, which is 1 or 100."""

    whole: float = 1.0

    def curve(self, x: Array) -> Array:
        return np.log(x / (self.whole - x))

    def uncurve(self, z: Array) -> Array:
        shares: Array = 1 / (1 + np.exp(-z))
        return self.whole * shares

    def slope(self, x: Array) -> Array:
        return 1 / x + 1 / (self.whole - x)


@dataclass(frozen=True)
class Ranks(Transform):
    """Maps the `knots` to 0, 1, 2 and so on, with straight lines between and beyond them."""

    knots: tuple[float, ...]

    def forward(self, values: Array) -> Array:
        knots = np.array(self.knots)
        at = np.searchsorted(knots[1:-1], values)
        with np.errstate(over="ignore"):
            ranks: Array = at + (values - knots[at]) / np.diff(knots)[at]
        return ranks

    def inverse(self, values: Array) -> Array:
        knots = np.array(self.knots)
        at = np.searchsorted(np.arange(1, len(knots) - 1), values)
        original: Array = knots[at] + (values - at) * np.diff(knots)[at]
        return original

    def ln_slope(self, values: Array) -> Array:
        return -np.log(np.diff(self.knots))[np.searchsorted(self.knots[1:-1], values)]
