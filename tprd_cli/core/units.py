"""From the user's units to those in which a process is fitted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.transforms import Identity, Standardiser, Transform


@dataclass(frozen=True)
class InputUnits:
    """Some columns are transformed, and then all are standardised."""

    standardiser: Standardiser = field(default_factory=Standardiser)
    transforms: Mapping[int, Transform] = field(default_factory=dict)  # by column

    @classmethod
    def of(cls, X: Array, input_of: Indices, transforms: Mapping[int, Transform] = {}) -> Self:
        return cls(Standardiser.of(_transformed(X, transforms), input_of), transforms)

    def forward(self, X: Array) -> Array:
        return self.standardiser.forward(_transformed(X, self.transforms))


@dataclass(frozen=True)
class TargetUnits:
    """The target is transformed, and then standardised."""

    centre: float = 0.0
    spread: float = 1.0
    transform: Transform = field(default_factory=Identity)

    @classmethod
    def of(cls, y: Array, transform: Transform = Identity()) -> Self:  # noqa: B008
        standardiser = Standardiser.of(transform.forward(y))
        return cls(float(standardiser.centre), float(standardiser.spread), transform)

    def forward(self, y: Array) -> Array:
        return Standardiser(self.centre, self.spread).forward(self.transform.forward(y))

    def inverse(self, z: Array) -> Array:
        return self.transform.inverse(self.centre + self.spread * z)

    def ln_slope(self, y: Array) -> Array:
        return self.transform.ln_slope(y) - float(np.log(self.spread))


def _transformed(X: Array, transforms: Mapping[int, Transform]) -> Array:
    X = X.copy() if transforms else X
    for column, transform in transforms.items():
        X[:, column] = transform.forward(X[:, column])
    return X
