"""The search for a period: peaks of a periodogram, each held against its neighbourhood."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tprd_cli.core.arrays import Array

FEWEST_LEVELS, FEWEST_CYCLES = 12, 2.0
MOST_CYCLES = 2**16
OVERSAMPLING = 4  # frequencies for each independent one
HARMONICS = 6
SUBHARMONIC = 8.0  # the surprise at which a peak is taken for a longer period's harmonic
CLEAR = 12.0  # times the background; beyond it, more harmonics count for more than more power


class Period(NamedTuple):
    """`surprise` is −ln of the chance that noise shows as much, at any of `tried` periods."""

    length: float
    surprise: float
    tried: float
    is_usual: bool


def spacing(levels: Array) -> float:
    """The usual gap between sorted, distinct values, where none is missing between them."""
    gaps = np.diff(levels)
    return float(gaps[gaps < 1.5 * gaps.min()].mean())


def likely_periods(
    x: Array, y: Array, usual: Sequence[float] = (), cycles_per_row: float = 20
) -> list[Period]:
    """The likeliest of the `usual` periods, and that of the strongest peak if it is another.

    Uneven sampling has no Nyquist limit, so `cycles_per_row` bounds the search.
    """
    levels = np.unique(x)
    if len(levels) < FEWEST_LEVELS or not y.std():
        return []
    span, step = float(levels[-1] - levels[0]), spacing(levels)
    usual = [length for length in usual if 1.9 * step < length <= span / (FEWEST_CYCLES - 0.2)]
    wanted = max([cycles_per_row * len(levels), *(HARMONICS * span / length for length in usual)])
    gaps = np.diff(levels) / step
    is_on_grid = np.mean(np.abs(gaps - gaps.round()) < 0.1) > 0.95
    highest = min(span / step / 2 if is_on_grid else math.inf, wanted, MOST_CYCLES)
    power = _over_background(_periodogram((x - levels[0]) / span, y - y.mean(), highest))

    lowest = int(FEWEST_CYCLES * OVERSAMPLING)
    peak = (lowest + int(power[lowest:].argmax())) / OVERSAMPLING
    # The peak is the kth harmonic of a longer period if that one's other harmonics show too.
    longer = [(_surprise(power, peak / k, skip=k), k) for k in range(2, HARMONICS + 1)]
    evidence, k = max((each for each in longer if peak / each[1] >= FEWEST_CYCLES), default=(0, 1))
    cycles = peak / k if evidence > SUBHARMONIC else peak
    free = Period(
        span / cycles, _surprise(power, cycles) - math.log(2 * highest), 2 * highest, False
    )
    if not usual:
        return [free]
    known = max(
        (
            Period(p, _surprise(power, span / p) - math.log(len(usual)), len(usual), True)
            for p in usual
        ),
        key=lambda period: period.surprise,
    )
    harmonic = round(cycles * known.length / span)
    distance = abs(cycles - harmonic * span / known.length)
    if harmonic == 1 and 0.15 < distance < 1:  # The power that the usual one shows is this one's.
        return [known, free._replace(surprise=math.inf)]
    return [known] if harmonic and distance < 0.5 else [known, free]


def refined(x: Array, y: Array, period: Period) -> float:
    """The length at the top of the peak, from the Lomb-Scargle periodogram around it."""
    if period.is_usual:
        return period.length
    from scipy.signal import lombscargle

    some = slice(None, None, len(x) // 5000 + 1)
    frequencies = 1 / period.length + np.linspace(-0.3, 0.3, 31) / np.ptp(x)
    times, values = (x - x.mean())[some], (y - y.mean())[some]
    power = sum(lombscargle(times, values, 2 * np.pi * k * frequencies) for k in (1, 2))
    return float(1 / frequencies[np.argmax(power)])


def _periodogram(unit: Array, y: Array, highest: float) -> Array:
    """The power at 0, ¼, ½, … cycles. Rows go to the cells of a fine grid, so one FFT serves."""
    cells = 1 << math.ceil(math.log2(6 * highest))
    binned = np.bincount(np.rint(unit * cells).astype(np.intp), weights=y)
    return (
        np.abs(np.fft.rfft(binned, OVERSAMPLING * cells)[: round(OVERSAMPLING * highest) + 1]) ** 2
    )


def _over_background(power: Array) -> Array:
    """Under noise of any colour, these ratios follow an exponential distribution with mean one."""
    centres = np.geomspace(OVERSAMPLING, len(power), 12)[:, None]
    reach = np.maximum(centres / 2, 6 * OVERSAMPLING)
    low, high = (
        np.maximum(centres - reach, OVERSAMPLING),
        np.minimum(centres + reach, len(power) - 1),
    )
    around = np.sort(power[(low + (high - low) * np.linspace(0, 1, 61)).astype(np.intp)], axis=1)
    ln_background = np.log(around[:, 30] / math.log(2) + 1e-12 * power.max())
    ratios: Array = power / np.exp(np.interp(np.arange(len(power)), centres[:, 0], ln_background))
    return ratios


def _surprise(power: Array, cycles: float, skip: int = HARMONICS + 1) -> float:
    """−ln of the chance of this much power at one frequency, or at it and its harmonics.

    It leaves out the harmonics that are multiples of `skip`.
    """
    harmonics = np.array([k for k in range(1, HARMONICS + 1) if k % skip])
    places = np.rint(OVERSAMPLING * cycles * harmonics).astype(np.intp)
    ratios = power[np.minimum(places[places <= len(power)], len(power) - 1)]
    ratios = np.minimum(ratios, CLEAR) + CLEAR * np.log(np.maximum(ratios / CLEAR, 1))
    if not len(ratios):
        return 0.0
    total = float(ratios.sum())
    together = total - math.log(sum(total**j / math.factorial(j) for j in range(len(ratios))))
    return max(float(ratios[0]), together) - math.log(2)
