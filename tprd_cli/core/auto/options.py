"""The transforms that are worth trying on a target and on inputs."""

import math

import numpy as np

from tprd_cli.core.arrays import Array, Indices, number_columns
from tprd_cli.core.transforms import (
    Identity,
    Log,
    Logit,
    Ranks,
    SquareRoot,
    Standardiser,
    Transform,
)
from tprd_cli.core.units import InputUnits

WHOLES = (1.0, 100.0)  # of shares and of percentages
LARGEST_TIE = 0.25  # of the rows; a transform would win by stretching the axis under a larger one
HEADROOM = 10.0  # A curve goes on to this multiple of the largest value, and then as a line.
KNOTS = 12  # of a map to ranks
LOG_ABOVE, RANKS_ABOVE = 0.02, 0.1  # unevenness


def target_transforms(y: Array, error: Array) -> list[Transform]:
    """Error bars pass through a curve only where it is nearly straight across them."""

    def is_straight(transform: Transform) -> bool:
        bends = [transform.ln_slope(y + sign * error) - transform.ln_slope(y) for sign in (1, -1)]
        return not (np.abs(bends) > math.log(2)).any()

    return list(filter(is_straight, _curves(y)))


def _curves(y: Array) -> list[Transform]:
    values, counts = np.unique(y, return_counts=True)
    if values[0] < 0 or len(values) < 3 or counts.max() > max(LARGEST_TIE * len(y), 2):
        return [Identity()]
    low, high = _lowest_curved(values), float(values[-1])
    # Far below the whole, the log odds are too much like the other transforms to be worth a fit.
    wholes = [whole for whole in WHOLES if 0.75 * whole < high <= whole]
    logits = [Logit(low, w - max(_lowest_curved(w - values[::-1]), 1e-12 * w), w) for w in wholes]
    top = min(high * HEADROOM, 1e305)
    return [Identity(), SquareRoot(low, top), Log(low, top), *logits]


def _lowest_curved(values: Array) -> float:
    """Where a curve gives way to a line: well below the data, or else halfway to their zeros."""
    return max(float(values[0] / 100 if values[0] else values[1] / 2), 1e-300)


def input_units(X: Array, input_of: Indices, time: int | None) -> list[InputUnits]:
    """The inputs as they are; with logarithms where those even them out; and with ranks."""
    logs: dict[int, Transform] = {}
    ranks: dict[int, Transform] = {}
    for column in number_columns(input_of):
        values = np.unique(X[:, column])
        if column == time or len(values) < 3 or (unevenness := _unevenness(values)) < LOG_ABOVE:
            continue
        if unevenness > RANKS_ABOVE:
            places = np.unique(np.linspace(0, len(values) - 1, KNOTS).round().astype(np.intp))
            ranks[column] = Ranks(tuple(values[places].tolist()))
        if values[0] >= 0:
            log = Log(_lowest_curved(values), min(float(values[-1]) * HEADROOM, 1e305))
            if _unevenness(log.forward(values)) < unevenness:
                logs[column] = log
    choices = [{}, *filter(None, [logs, ranks and logs | ranks])]
    return [InputUnits.of(X, input_of, transforms) for transforms in choices]


def _unevenness(values: Array) -> float:
    """The share of the sorted values' variance that even spacing does not explain."""
    even, standard = np.linspace(-1, 1, len(values)), Standardiser.of(values).forward(values)
    return 1 - float(standard @ even) ** 2 / float(even @ even) / len(values)
