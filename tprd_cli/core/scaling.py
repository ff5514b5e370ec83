"""Standardisation."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tprd_cli.core.arrays import Array

FAR = 1e100  # In standard deviations; the square of anything further could overflow.


@dataclass(frozen=True)
class Scale:
    centre: float
    spread: float

    @classmethod
    def of(cls, values: Array) -> Self:
        """The mean and standard deviation; a constant gets a spread of one."""
        low, high = float(values.min()), float(values.max())
        if low == high:
            return cls(low + 0.0, 1.0)
        size = max(-low, high)  # Squares of the values themselves may overflow or vanish.
        unit = values / size
        centre = float(unit.sum()) / len(unit)
        unit -= centre
        return cls(size * centre, size * float(np.sqrt(unit @ unit / len(unit))))

    def apply(self, values: Array) -> Array:
        return (values - self.centre) / self.spread
