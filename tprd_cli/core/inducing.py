"""Chooses the few points whose values explain the rest, for large tables and for streams."""

from scipy.linalg import lapack

from tprd_cli.core.arrays import Array, Indices


def pivoted_cholesky(covariance: Array, tolerance: float) -> tuple[Indices, Array]:
    """Takes next the point that those before it explain least. Uses up `covariance`.

    Returns:
        All points in that order, and the factor's columns for the first point and for each other
        whose variance, given those before it, is above `tolerance`. The factor's diagonal holds
        the roots of those variances; the entries above it mean nothing.
    """
    factor, order, rank, _ = lapack.dpstrf(covariance, tol=tolerance, lower=1, overwrite_a=1)
    return order - 1, factor[:, : max(rank, 1)]
