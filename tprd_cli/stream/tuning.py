"""The warm start: units and hyperparameters from an exact fit to a sample of the stream."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.fitted import Fit
from tprd_cli.core.fitting import fit
from tprd_cli.core.scaling import FAR, Scale
from tprd_cli.stream.settings import StreamSettings

SAMPLE = 600  # rows
FAINT = 0.1  # the least amplitude that a stream starts with, in units of σ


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

    centre: Array
    spread: Array
    target: Scale

    @classmethod
    def of(cls, X: Array, y: Array, groups: Indices) -> Self:
        """A one-hot block, which is a group of several columns, stays as it is."""
        is_block = np.bincount(groups)[groups] > 1
        scales = [Scale(0, 1) if b else _bulk(x) for x, b in zip(X.T, is_block, strict=True)]
        centre, spread = np.array([(each.centre, each.spread) for each in scales], float).T
        return cls(centre, spread, Scale.of(y))

    def standardise(self, X: Array) -> Array:
        with np.errstate(over="ignore"):
            standard: Array = ((X - self.centre) / self.spread).clip(-FAR, FAR)
        return standard

    def restore(self, X: Array) -> Array:
        return self.centre + self.spread * X


def tune(
    X: Array, y: Array, groups: Indices, settings: StreamSettings
) -> tuple[Units, Array, NDArray[np.bool_]]:
    """Units, the θ of maximum likelihood in them, and which rows look like gross outliers."""
    rows = np.arange(len(y))

    def fitted(model: str, rows: Indices) -> tuple[Units, Array, Fit]:
        rows = np.resize(rows, max(len(rows), 2))  # A stream may open with a single row.
        units = Units.of(X[rows], y[rows], groups)
        found = fit(units.standardise(X[rows]), y[rows], settings.for_fit(model), groups=groups)
        return Units(units.centre, units.spread, found.target), _receptive(found, y[rows]), found

    units, theta, found = fitted("robust" if settings.gate else "gpr", rows)
    suspect = found.outlier_probability[: len(y)] > 0.5
    if settings.gate:
        units, theta, found = fitted("gpr", rows[~suspect])
    return units, theta, suspect


def _bulk(values: Array) -> Scale:
    """A wild reading must not squeeze all the others into one point."""
    tame = values.clip(*np.quantile(values, [0.02, 0.98], method="nearest"))
    return Scale.of(tame if np.ptp(tame) else values)


def _receptive(found: Fit, y: Array) -> Array:
    """θ, but never without a signal: one too faint for the sample may show in the whole stream."""
    kernel, rows = found.problem.kernel, found.problem.rows
    pairs = found.target.apply(np.column_stack([y, found.leave_one_out().mean]))
    observed, predicted = np.unique(pairs, axis=0).T  # As in the fit, copies of a row count once.
    if (
        kernel.scaling is None
        or np.mean((observed - predicted) ** 2) < (1 - FAINT**2) * observed.var()
    ):
        return found.theta
    return np.append(kernel.starts(rows.X, rows.y)[0] + np.log(FAINT) * kernel.scaling, 0.0)
