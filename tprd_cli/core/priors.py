"""Densities on the log parameters, each parameter on its own."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from tprd_cli.core.arrays import Array


class Penalty(NamedTuple):
    """The negative log density above its least value, its gradient, and its Hessian's diagonal."""

    value: float
    gradient: Array
    curvature: Array


class Prior(Protocol):
    def penalty(self, theta: Array) -> Penalty: ...


@dataclass(frozen=True)
class Normal:
    """Where `side` is +1 or −1, it holds only above or below the mean, and is flat on the other."""

    mean: Array
    precision: Array | float
    side: Array | float = 0.0

    def penalty(self, theta: Array) -> Penalty:
        distance = theta - self.mean
        precision = np.where(self.side * distance >= 0, self.precision, 0.0)
        gradient = precision * distance
        return Penalty(float(gradient @ distance) / 2, gradient, precision)


@dataclass(frozen=True)
class StudentPrior:
    """A t density: its heavy tails let strong evidence overrule it."""

    mean: Array
    scale: Array
    dof: float

    def penalty(self, theta: Array) -> Penalty:
        distance = theta - self.mean
        spread = self.dof * self.scale**2
        value = (self.dof + 1) / 2 * float(np.log1p(distance**2 / spread).sum())
        # The precision of the Gaussian that touches it here, which is never negative.
        precision = (self.dof + 1) / (spread + distance**2)
        return Penalty(value, precision * distance, precision)
