"""Leave-one-out errors as a mixture of Student-t inliers and Cauchy outliers."""

from typing import NamedTuple

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.prediction import t_log_density

NUS = (2.5, 4.0, 8.0, 30.0)
OUTLIER_SCALE = 2.0  # in standard deviations of the target
SLIGHT = 0.5
MAX_OUTLIER_SHARE = 0.4


class Mixture(NamedTuple):
    """An inlier's error is √(factor · variance) times a t with ν degrees of freedom."""

    log_odds: Array
    nu: float
    factor: float


def probability(log_odds: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def fit_mixture(errors: Array, variances: Array, guess: Array, resolution: float) -> Mixture:
    """Two rounds of expectation maximisation, from a `guess` of each row's outlier probability.

    Heavy tails that the inliers share stay with them. The outliers' share, and how many of them lie
    above the curve, are learned too. No inlier's sd falls below the rounding to `resolution`.
    """
    squares, above = errors**2 / variances, errors > 0
    least = max(resolution**2 / 12 / float(variances.min()), 1e-6)
    factors = [max(2 * float(np.median(squares[guess <= 0.5])), least)] * len(NUS)
    cauchy = t_log_density(errors / OUTLIER_SCALE, 1.0) - np.log(OUTLIER_SCALE)
    cauchy += np.log((errors**2 + 1e-300) / (errors**2 + SLIGHT**2) * (1 + SLIGHT / OUTLIER_SCALE))
    cauchy += np.log(variances) / 2  # Both densities are of the standardised error.
    for _ in range(2):
        share = min((guess.sum() + 0.5) / (len(guess) + 1), MAX_OUTLIER_SHARE)
        upward = (guess @ above + 1) / (guess.sum() + 2)
        as_outlier = cauchy + np.log(2 * np.where(above, upward, 1 - upward) * share / (1 - share))
        inlying = (1 - guess) / (1 - guess).sum()
        factors = [
            max(_t_scale(squares, inlying, nu, factor), least)
            for nu, factor in zip(NUS, factors, strict=True)
        ]
        as_inlier = np.array(
            [
                t_log_density(np.sqrt(squares / factor), nu) - np.log(factor) / 2
                for nu, factor in zip(NUS, factors, strict=True)
            ]
        )
        best = int(np.logaddexp(as_inlier, as_outlier).sum(axis=1).argmax())
        log_odds = as_outlier - as_inlier[best]
        guess = probability(log_odds)
    return Mixture(log_odds, NUS[best], factors[best])


def _t_scale(squares: Array, weights: Array, nu: float, factor: float) -> float:
    """Two fixed-point steps toward the maximum-likelihood squared scale of a t."""
    for _ in range(2):
        factor = float(weights @ (squares * (nu + 1) / (nu + squares / factor))) + 1e-300
    return factor


def resolution_of(y: Array) -> float:
    """The step to which a target is rounded, where ties show one."""
    values, counts = np.unique(y, return_counts=True)
    return float(np.diff(values).min()) if (counts > 1).sum() > 1 else 0.0
