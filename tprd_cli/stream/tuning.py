"""The warm start: units and hyperparameters from an exact fit to a sample of the stream."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.fit import Fit
from tprd_cli.core.fitting import fit
from tprd_cli.core.transforms import Standardiser
from tprd_cli.core.units import InputUnits, TargetUnits
from tprd_cli.stream.settings import StreamSettings

SAMPLE = 600  # rows
LEAST_AMPLITUDE = 0.1  # that a stream starts with, in units of σ


@dataclass(frozen=True)
class Reservoir:
    """A uniform sample of all rows so far: those that drew the smallest random keys.

    `extent` is the least and the greatest value of each input, over all rows.
    """

    X: Array
    y: Array
    keys: Array
    extent: Array

    @classmethod
    def empty(cls, columns: int) -> Self:
        extent = np.repeat([[np.inf], [-np.inf]], columns, axis=1)
        return cls(np.empty((0, columns)), np.empty(0), np.empty(0), extent)

    def plus(self, X: Array, y: Array, rng: np.random.Generator) -> Self:
        keys = np.append(self.keys, rng.random(len(y)))
        kept = np.sort(np.argsort(keys)[:SAMPLE])
        low, high = np.minimum(self.extent[0], X.min(0)), np.maximum(self.extent[1], X.max(0))
        X, y = np.vstack([self.X, X]), np.append(self.y, y)
        return type(self)(X[kept], y[kept], keys[kept], np.array([low, high]))

    @property
    def span(self) -> Array:
        span: Array = self.extent[1] - self.extent[0]
        return span


@dataclass(frozen=True)
class Units:
    """The standardisation in which a filter works."""

    inputs: Standardiser
    target: TargetUnits

    @classmethod
    def of(cls, X: Array, y: Array, groups: Indices) -> Self:
        """The extreme inputs are clipped, or one wild reading would squeeze the others together."""
        tame = X.clip(*np.quantile(X, [0.02, 0.98], axis=0, method="nearest"))
        inputs = Standardiser.of(np.where(tame.min(axis=0) < tame.max(axis=0), tame, X), groups)
        return cls(inputs, TargetUnits.of(y))


def tune(
    X: Array, y: Array, groups: Indices, settings: StreamSettings
) -> tuple[Units, Array, NDArray[np.bool_]]:
    """Units, the θ of maximum likelihood in them, and which rows look like gross outliers."""
    suspect = np.zeros(len(y), dtype=bool)
    if len(y) > 2:
        suspect = fit(X, y, settings.for_fit("robust"), groups=groups).discounted
    rows = np.flatnonzero(~suspect) if settings.gate else np.arange(len(y))
    rows = np.resize(rows, max(len(rows), 2))  # A stream may open with a single row.
    inputs = Units.of(X[rows], y[rows], groups).inputs
    found = fit(X[rows], y[rows], settings.for_fit("gpr"), groups=groups, inputs=InputUnits(inputs))
    return Units(inputs, found.leader.target), _with_signal(found), suspect


def _with_signal(found: Fit) -> Array:
    """θ, but never without a signal: one too faint for the sample may show in the whole stream."""
    covariance, rows = found.leader.problem.covariance, found.leader.problem.rows
    kernel = covariance.kernel
    if kernel.scale_direction is None or found.has_signal:
        return found.leader.theta
    start = kernel.starts(rows.X, rows.y)[0]
    return covariance.join(start + np.log(LEAST_AMPLITUDE) * kernel.scale_direction)
