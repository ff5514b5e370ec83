"""Tells gross errors from the tail of the noise."""

from statistics import NormalDist

import numpy as np

from tprd_cli.core.arrays import Array, Mask
from tprd_cli.core.linalg import invert, symmetric_product
from tprd_cli.stream.process import factorise

GROSS = 6.0  # standard deviations; Gaussian noise passes it twice in a billion rows
GATE = 3.5  # standard deviations (Iglewicz and Hoaglin 1993)
TAIL = 0.98  # The quantile that measures the tail: a dozen of 600 errors lie above it.
LEAST_SPREAD = 0.1  # predicted standard deviations; it matters where most errors are zero
BY_CHANCE = 1e-6  # Small, as the outliers are searched for groups after every batch.


def outlier_limit(errors: Array, gate: bool) -> float:
    """The largest error to believe, given some absolute errors in predicted standard deviations.

    The gate takes the noise to be Gaussian, and measures its spread at the median. Otherwise the
    limit follows the believed errors: if their spread is wider in the tail than at the median, it
    is taken to widen by as much again beyond. So the limit grows with a heavy tail, but does not
    jump the gap to errors of another kind.
    """
    middle = max(_spread(errors, 0.5), LEAST_SPREAD) if len(errors) else 1.0
    limit = (GATE if gate else GROSS) * max(middle, 1.0)
    while len(errors) and not gate:
        wider = GROSS * _spread(errors[errors <= limit], TAIL) ** 2 / middle
        if wider <= limit:
            break
        limit = wider
    return limit


def _spread(errors: Array, level: float) -> float:
    """The standard deviation of a Gaussian whose absolute values have the same quantile."""
    return float(np.quantile(errors, level)) / NormalDist().inv_cdf((1 + level) / 2)


def batch_errors(residuals: Array, covariance: Array, limit: float) -> Array:
    """Each row's absolute error, in standard deviations, given the batch's other believed rows.

    Where the inputs are new, only those rows can show that one of them is wrong. An outlier makes
    its neighbours look wrong too, so the worst rows are set aside first.
    """
    believed = np.ones(len(residuals), dtype=bool)
    while True:
        errors = _errors_given(believed, residuals, covariance)
        worst = errors[believed].max(initial=0.0)
        if not worst > limit:
            return errors
        believed &= errors <= max(limit, worst / 2)


def misjudged_groups(X: Array, discounted: Mask) -> list[Mask]:
    """Groups of rows, such as a new category, that are mostly discounted, and not by chance.

    A group is the rows at which one column leaves its usual value. Hyperparameters that were
    fitted without such a group cannot know that the column matters.
    """
    from scipy.special import bdtrc

    members = np.median(X, axis=0) != X
    sizes, counts = members.sum(axis=0), members[discounted].sum(axis=0)
    elsewhere = (discounted.sum() - counts + 1) / (len(X) - sizes + 2)  # Laplace's estimate
    is_unlikely = bdtrc(counts - 1, sizes, elsewhere) < BY_CHANCE
    return list(members.T[(2 * counts > sizes) & is_unlikely])


def _errors_given(known: Mask, residuals: Array, covariance: Array) -> Array:
    """For a known row, by leaving it out (Rasmussen and Williams 2006, Eq. 5.12)."""
    errors, variances = residuals.copy(), covariance.diagonal().copy()
    if known.any():
        precision = invert(factorise(covariance[np.ix_(known, known)]))
        cross = covariance[np.ix_(known, ~known)]
        solved = symmetric_product(precision, np.column_stack([residuals[known], cross]))
        errors[known], variances[known] = solved[:, 0], precision.diagonal()
        errors[~known] -= solved[:, 0] @ cross
        variances[~known] -= np.vecdot(cross.T, solved[:, 1:].T)
    standardised: Array = np.abs(errors) / np.sqrt(variances.clip(np.finfo(float).tiny))
    return standardised
