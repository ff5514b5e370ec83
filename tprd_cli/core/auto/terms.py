"""The kernels that the automatic model tries, term by term, each with its prior.

Length-scales are in standard deviations of the inputs, and amplitudes in units of the noise. The
priors' centres and scales were chosen on the real tables and series of the benchmarks.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.kernels import make_kernel
from tprd_cli.core.settings import DEFAULT_KERNEL

LENGTH_SCALE_SCALE, AMPLITUDE_SCALE = 1.25, 1.5  # of the priors on their logarithms


@dataclass(frozen=True, eq=False)
class Term:
    """One term of a kernel, with the centre and the scale of a t prior on each parameter.

    `cost` is what choosing it takes from the evidence, in nats, if it was picked from many.
    """

    kernel: str
    centre: Array
    scale: Array
    cost: float = 0.0


Terms = tuple[Term, ...]


def term(
    kernel: str, *priors: tuple[Array | Sequence[float], Array | float], cost: float = 0
) -> Term:
    """From (centres, scale) for each run of parameters."""
    scales = [np.broadcast_to(scale, len(centres)) for centres, scale in priors]
    return Term(kernel, np.concatenate([c for c, _ in priors]), np.concatenate(scales), cost)


def general_kernels(inputs: int) -> list[Terms]:
    """A Matérn; then a smooth part, or one that levels off, beside a short and rough one.

    Each has a linear trend.
    """
    # Distances grow as the root of the number of inputs (Hvarfner, Hellsten and Nardi 2024).
    distance = math.log(inputs) / 2

    def radial(kernel: str, ln_ell: float, ln_amplitude: float, count: int = inputs) -> Term:
        ells = [distance + ln_ell] * count
        return term(kernel, (ells, LENGTH_SCALE_SCALE), ([ln_amplitude], AMPLITUDE_SCALE))

    smooth, rough = radial("dse-ard", 0.9, 1.0), radial("matern12-ard", -2.3, -1.0)
    trend = term("linear", ([distance - 0.8], AMPLITUDE_SCALE))
    levelling = radial("nn-ard", 0.0, 1.0, inputs + 1)
    matern = radial(DEFAULT_KERNEL, 0.5, 1.0)
    return [(matern, trend), (smooth, rough, trend), (levelling, rough, trend)]


def for_each_series(shared: Term, labels: Sequence[int]) -> Term:
    """Each combination of these inputs' levels has its own, as like the others as the data show."""
    if not labels:
        return shared
    kernel = f"{shared.kernel}*matern12-ard({','.join(str(number + 1) for number in labels)})"
    likeness = ([1.0] * len(labels), 2.0), ([0.0], 1.0)
    return term(kernel, (shared.centre, shared.scale), *likeness, cost=shared.cost)


def time_kernels(time: int, inputs: int, labels: Sequence[int]) -> list[Terms]:
    """For a series whose level drifts, and whose slope drifts too, persists or bends.

    Over less than its length-scale, a Matérn 1/2 is a random walk, and a 3/2 an integrated one.
    """
    slope = term(f"matern32({time + 1})", ([2.0], 1.0), ([4.0], AMPLITUDE_SCALE))
    bending = term(f"matern52({time + 1})", ([2.5], 1.0), ([6.0], AMPLITUDE_SCALE))
    level = term(f"matern12({time + 1})", ([0.0], 1.0), ([1.0], AMPLITUDE_SCALE))
    trend = term("linear", ([math.log(inputs) / 2], 2.0))
    general = general_kernels(inputs)
    if inputs == 1:
        # A curve on an even grid need not be a series, but it takes odds of 20 to 1 to show that.
        curve = replace(general[0][0], cost=3.0), general[0][1]
        return [*[(slope, level, trend)] * 2, (level, trend), (bending, level), curve]
    others = ",".join(str(number + 1) for number in range(inputs) if number != time)
    ells = [math.log(inputs - 1) / 2 + 0.5] * (inputs - 1), LENGTH_SCALE_SCALE
    beside = term(f"{DEFAULT_KERNEL}({others})", ells, ([1.0], AMPLITUDE_SCALE))
    slope, level = (for_each_series(shared, labels) for shared in (slope, level))
    # This comes first, as seasons are sought with it: beside a smooth curve, a walk passes for one.
    return [(slope, level, trend, beside), *general[:2]]


@cache  # Terms are told apart by identity.
def group_terms(offset: str, inputs: int) -> Terms:
    """Each group's offset, and its own departure from the common curve."""
    ell = [math.log(inputs) / 2 + 0.5], LENGTH_SCALE_SCALE
    own_curve = term(f"{offset}*matern32", ([-0.5], AMPLITUDE_SCALE), ell, ([0.0], 1.0))
    return term(offset, ([0.0], AMPLITUDE_SCALE)), own_curve


def season(number: int, period: float, uncertainty: float, cost: float) -> Term:
    """A pattern along one input, whose shape drifts over about a hundred periods."""
    shape = ([-0.3], 1.0), ([math.log(period)], uncertainty), ([1.0], AMPLITUDE_SCALE)
    drift = ([math.log(100 * period)], 1.5), ([0.0], 1.0)
    return term(f"periodic({number + 1})*matern12({number + 1})", *shape, *drift, cost=cost)


def named_kernel(kernel: str, input_of: Indices, X: Array, y: Array) -> Terms:
    """The user's own, with a wide prior about its usual start."""
    built = make_kernel(kernel, input_of)
    amplitude = 0 if built.scale_direction is None else built.scale_direction
    return (term(kernel, (built.starts(X, y)[0] + 1.2 * amplitude, AMPLITUDE_SCALE)),)


def local_feature(X: Array, input_of: Indices, height: float, cost: float) -> Term:
    """A spike or a step: detail within a window around these rows."""
    widths = np.sqrt(np.bincount(input_of, X.var(axis=0)))
    widths[widths == 0] = 0.5
    place = (np.log(widths), 0.7), (X.mean(axis=0), widths[input_of] / 2)
    amplitude, detail = ([math.log(height)], AMPLITUDE_SCALE), (np.log(widths), 1.0)
    return term("window-ard*matern52-ard", *place, amplitude, detail, ([0.0], 1.0), cost=cost)
