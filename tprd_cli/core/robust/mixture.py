"""Leave-one-out errors as a mixture of Student-t inliers and outliers."""

from typing import NamedTuple

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.student import t_log_density

NUS = (2.5, 4.0, 8.0, 30.0)
MAX_SHARE = 0.4
SIZES = 2.0 / 4.0 ** np.arange(5)  # The outliers' scale, in standard deviations of the target.
SMALLER_SIZE_COSTS = 15.0  # nats; small outliers must be told from heavy tails by clear evidence
LEAST_SIZE = 5.0  # in inlier scales
HOLLOW = 0.7  # Errors below this share of the outliers' scale are rare among outliers.


class Mixture(NamedTuple):
    """An inlier's error is √(factor · variance) times a t with ν degrees of freedom."""

    log_odds: Array
    nu: float
    factor: float


def fit_mixture(
    errors: Array, variances: Array, guess: Array, resolution: float, nus: tuple[float, ...] = NUS
) -> Mixture:
    """Two rounds of expectation maximisation, from a `guess` of each row's outlier probability.

    It learns the inliers' tails and scale, and the outliers' share, size and side. No inlier's
    scale falls below what rounding the target to `resolution` adds.
    """
    squares, above = errors**2 / variances, errors > 0
    least = max(resolution**2 / 12 / float(variances.min()), 1e-6)
    factors = np.full((len(nus), 1), max(2 * float(np.median(squares[guess <= 0.5])), least))
    by_size = _outlier_log_density(errors, SIZES[:, None]) + np.log(variances) / 2
    for _ in range(2):
        factors = _t_factors(squares, 1 - guess, np.array(nus)[:, None], factors).clip(least)
        as_inlier = np.array([*map(t_log_density, np.sqrt(squares / factors), nus)])
        as_inlier -= np.log(factors) / 2

        share = min((guess.sum() + 0.5) / (len(guess) + 1), MAX_SHARE)
        upward = (guess @ above + 1) / (guess.sum() + 2)
        prior_odds = 2 * np.where(above, upward, 1 - upward) * share / (1 - share)
        sizes = max((LEAST_SIZE * np.sqrt(factors[-1] * np.median(variances)) < SIZES).sum(), 1)
        as_outlier = by_size[:sizes] + np.log(prior_odds)

        scores = np.logaddexp(as_inlier[:, None], as_outlier).sum(axis=2)
        tails, size = divmod(int((scores - SMALLER_SIZE_COSTS * np.arange(sizes)).argmax()), sizes)
        log_odds = as_outlier[size] - as_inlier[tails]
        guess = probability(log_odds)
    return Mixture(log_odds, nus[tails], float(factors[tails, 0]))


def probability(log_odds: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def resolution_of(y: Array) -> float:
    """The step to which a target is rounded, where ties show one."""
    values, counts = np.unique(y, return_counts=True)
    return float(np.diff(values).min()) if (counts > 1).sum() > 1 else 0.0


def _outlier_log_density(errors: Array, size: Array) -> Array:
    """A Cauchy density, hollowed out around zero."""
    u = (errors / size) ** 2 + 1e-200
    density: Array = np.log(u / (u + HOLLOW**2) * (1 + HOLLOW) / (np.pi * size * (1 + u)))
    return density


def _t_factors(squares: Array, weights: Array, nus: Array, factors: Array) -> Array:
    """For each ν, two fixed-point steps toward the likeliest squared scale of a t."""
    for _ in range(2):
        shrunk = squares * (nus + 1) / (nus + squares / factors)
        factors = (shrunk @ weights / weights.sum())[:, None] + 1e-200
    return factors
