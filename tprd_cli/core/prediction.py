"""The predictive distribution: a weighted mixture of transformed Student-t's."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.student import NODES, WEIGHTS, Student
from tprd_cli.core.transforms import FAR, Identity
from tprd_cli.core.units import TargetUnits
from tprd_cli.errors import SettingError

UNBOUNDED = (-np.inf, np.inf)
CHUNK_ROWS = 1024
FARTHEST_NODE = 15.0  # scales; a Gaussian's nodes all lie within it
FARTHEST_CURVE = 3.0  # sds of the transformed target


@dataclass(frozen=True)
class Component:
    """For each row, units.inverse(location + scale·z), where z follows `errors`.

    A new observation's scale has two parts: that of the noise-free curve, and the noise's.
    """

    location: Array
    curve_scale: Array
    noise_scale: Array
    errors: Student = field(default_factory=Student)
    units: TargetUnits = field(default_factory=TargetUnits)

    @cached_property
    def scale(self) -> Array:
        return np.hypot(self.curve_scale, self.noise_scale)

    @cached_property
    def curve(self) -> "Component":
        """The noise-free curve. It rests on many rows, so the errors lend it their sd alone."""
        scale = self.curve_scale * self.errors.sd
        return Component(self.location, scale, 0 * scale, units=self.units)

    @property
    def is_linear(self) -> bool:
        return isinstance(self.units.transform, Identity)

    def moments(self, scale: Array) -> tuple[Array, Array]:
        """The mean and the standard deviation, at one of the scales."""
        centre = self.units.inverse(self.location)
        if self.is_linear:
            return centre, self.units.spread * scale * self.errors.sd
        # The far tails of a t, once they are exponentiated, would be all that the moments show.
        nodes = self.errors.nodes.clip(-FARTHEST_NODE, FARTHEST_NODE)[:, None]
        moments = np.empty((2, len(centre)))
        for start in range(0, len(centre), CHUNK_ROWS):
            rows = slice(start, start + CHUNK_ROWS)
            # Heavy tails are the noise's. Beyond its reach, an uncertain curve has a Gaussian's.
            plausible = FARTHEST_NODE * self.noise_scale[rows] + FARTHEST_CURVE
            reach = np.maximum(np.abs(NODES)[:, None] * scale[rows], plausible)
            errors = (scale[rows] * nodes).clip(-reach, reach)
            values = self.units.inverse(self.location[rows] + errors)
            mean = centre[rows] + WEIGHTS @ (values - centre[rows])
            size = values[-1] - values[0] + np.finfo(float).tiny  # Squares must not overflow.
            moments[:, rows] = mean, size * np.sqrt(WEIGHTS @ ((values - mean) / size) ** 2)
        return moments[0], moments[1]

    def quantile(self, probability: float) -> Array:
        return self.units.inverse(self.location + self.scale * self.errors.quantile(probability))

    def standardised(self, y: Array) -> Array:
        return ((self.units.forward(y) - self.location) / self.scale).clip(-FAR, FAR)

    def cdf(self, y: Array) -> Array:
        return self.errors.cdf(self.standardised(y))

    def log_density(self, y: Array) -> Array:
        of_z = self.errors.log_density(self.standardised(y))
        return of_z - np.log(self.scale) + self.units.ln_slope(y)

    def take(self, rows: Indices) -> Self:
        return self._with([np.append(values, np.nan)[rows] for values in self._arrays])

    def scaled(self, factor: Array, errors: Student) -> Self:
        curve_scale, noise_scale = factor * self.curve_scale, factor * self.noise_scale
        return replace(self, curve_scale=curve_scale, noise_scale=noise_scale, errors=errors)

    def pooled(self, draws: int) -> Self:
        """Its rows come in `draws` runs of equal length; this has the moments of their mixture."""
        location, curve, noise = (values.reshape(draws, -1) for values in self._arrays)
        between = location.var(axis=0) / self.errors.sd**2
        scales = np.sqrt([(curve**2).mean(axis=0) + between, (noise**2).mean(axis=0)])
        return self._with([location.mean(axis=0), *scales])

    def followed_by(self, other: Self) -> Self:
        return self._with(np.hstack([self._arrays, other._arrays]))

    @property
    def _arrays(self) -> tuple[Array, Array, Array]:
        return self.location, self.curve_scale, self.noise_scale

    def _with(self, arrays: Sequence[Array] | Array) -> Self:
        return replace(self, location=arrays[0], curve_scale=arrays[1], noise_scale=arrays[2])


@dataclass(frozen=True, repr=False)
class Prediction:
    """One distribution for each row, in the target's own units.

    What probability lies beyond `bounds` is taken to lie on them, but for the mean and the sd.
    """

    components: Sequence[Component]
    weights: Sequence[float] = (1.0,)
    bounds: tuple[float, float] = UNBOUNDED

    @classmethod
    def gaussian(cls, mean: Array, sd: Array) -> Self:
        return cls([Component(mean, 0 * sd, sd)])

    @property
    def mean(self) -> Array:
        """The expected value."""
        return self._moments[0].clip(*self.bounds)

    @property
    def sd(self) -> Array:
        """The standard deviation of a new observation, noise included."""
        return self._moments[1]

    @cached_property
    def curve_sd(self) -> Array:
        """The standard deviation of the noise-free curve."""
        sds = [part.curve.moments(part.curve.scale)[1] for part in self.components]
        own = [
            (mean, np.minimum(sd, total)) for (mean, total), sd in zip(self._own, sds, strict=True)
        ]
        return self._pooled(own)[1]

    @property
    def noise_sd(self) -> Array:
        """The standard deviation of a new observation about the curve."""
        own = [part.moments(part.noise_scale)[1] for part in self.components]
        sd: Array = np.hypot.reduce(np.sqrt(self.weights)[:, None] * own)
        return sd

    @property
    def median(self) -> Array:
        return self.quantile(0.5)

    def quantile(self, probability: float) -> Array:
        """The value that a new observation stays below with this probability."""
        check_probability("probability", probability)
        own = np.array([part.quantile(probability) for part in self.components])
        quantile: Array = own[0] if len(own) == 1 else self._solve(probability, own)
        return quantile.clip(*self.bounds)

    def interval(self, level: float = 0.95) -> tuple[Array, Array]:
        """The central interval that holds a new observation with probability `level`."""
        check_probability("level", level)
        return self.quantile((1 - level) / 2), self.quantile((1 + level) / 2)

    def cdf(self, y: ArrayLike) -> Array:
        values = np.asarray(y, dtype=float)
        (low, high), inside = self.bounds, self._cdf(values)
        return np.where(
            np.isnan(inside), np.nan, np.where(values >= high, 1, inside * (values >= low))
        )

    def log_density(self, y: ArrayLike) -> Array:
        values, pairs = np.asarray(y, dtype=float), zip(self.components, self.weights, strict=True)
        with np.errstate(invalid="ignore"):  # Rows that have no prediction.
            weighted: list[Array] = [part.log_density(values) + np.log(w) for part, w in pairs]
            return reduce(np.logaddexp, weighted)

    def take(self, rows: Indices) -> Self:
        """These rows, in this order; −1 gives a row of NaN."""
        return replace(self, components=[part.take(rows) for part in self.components])

    def __len__(self) -> int:
        return len(self.components[0].location)

    def __repr__(self) -> str:
        return f"<tprd prediction of {len(self):,} rows>"

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        return self._pooled(self._own)

    @cached_property
    def _own(self) -> list[tuple[Array, Array]]:
        return [part.moments(part.scale) for part in self.components]

    def _cdf(self, y: Array) -> Array:
        return np.average([part.cdf(y) for part in self.components], 0, self.weights)

    def _pooled(self, moments: list[tuple[Array, Array]]) -> tuple[Array, Array]:
        """The law of total variance."""
        if len(moments) == 1:
            return moments[0]
        means, sds = np.array(moments).swapaxes(0, 1)
        mean = np.average(means, 0, self.weights)
        return mean, np.hypot.reduce(np.sqrt(self.weights)[:, None] * np.hypot(sds, means - mean))

    def _solve(self, probability: float, own: Array) -> Array:
        """Newton's method, or bisection where it strays: the answer lies among `own` quantiles."""
        low, high, found = own.min(axis=0), own.max(axis=0), np.average(own, 0, self.weights)
        precision = 1e-9 * (high - low)
        rows = np.flatnonzero(low < high)
        for _ in range(100):
            if not len(rows):
                break
            some, guess = self.take(rows), found[rows]
            excess = some._cdf(guess) - probability
            low[rows[excess < 0]], high[rows[excess >= 0]] = guess[excess < 0], guess[excess >= 0]
            with np.errstate(over="ignore", invalid="ignore"):
                newton = guess - excess * np.exp(-some.log_density(guess))
            is_inside = (low[rows] <= newton) & (newton <= high[rows])
            found[rows] = np.where(is_inside, newton, low[rows] / 2 + high[rows] / 2)
            # Newton's step squares the error, so a small one is the last that is needed.
            is_done = is_inside & (np.abs(excess) < 1e-4 * min(probability, 1 - probability))
            rows = rows[~is_done & (high[rows] - low[rows] > precision[rows])]
        quantile: Array = found
        return quantile


def check_probability(name: str, value: float) -> None:
    if not 0 < value < 1:
        raise SettingError(f"The {name} must lie between 0 and 1, such as 0.95, not {value}.")
