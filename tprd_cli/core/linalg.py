"""LAPACK in place, on the lower triangle of Fortran-ordered matrices."""

import numpy as np
from scipy.linalg import blas, lapack

from tprd_cli.core.arrays import Array


def cholesky(matrix: Array) -> Array:
    """L with LL' = matrix. The upper triangle is left as it was."""
    factor: Array
    factor, failed = lapack.dpotrf(matrix, lower=1, overwrite_a=1, clean=0)
    if failed:
        raise np.linalg.LinAlgError("The covariance matrix is not positive definite.")
    return factor


def log_determinant(factor: Array) -> float:
    return 2 * float(np.log(factor.diagonal()).sum())


def solve(factor: Array, right: Array) -> Array:
    """(LL')⁻¹ right."""
    solution: Array = lapack.dpotrs(factor, right, lower=1)[0]
    return solution


def invert_triangle(factor: Array) -> Array:
    """L⁻¹, by halves: up to three times as fast as OpenBLAS's `trtri`, which is slow on small L."""
    half = len(factor) // 2
    if not 24 < half <= 1500:
        factor[:] = lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]
        return factor
    top = factor[:half, :half] = invert_triangle(factor[:half, :half].copy("F"))
    corner = blas.dtrmm(-1.0, top, factor[half:, :half], side=1, lower=1)
    del top  # Each of these copies is a quarter of the matrix.
    end = factor[half:, half:] = invert_triangle(factor[half:, half:].copy("F"))
    factor[half:, :half] = blas.dtrmm(1.0, end, corner, lower=1, overwrite_b=1)
    return factor


def invert(factor: Array) -> Array:
    """(LL')⁻¹."""
    inverse: Array = lapack.dlauum(invert_triangle(factor), lower=1, overwrite_c=1)[0]
    return inverse


def symmetric_product(matrix: Array, right: Array) -> Array:
    if right.shape[1] == 1:
        column: Array = blas.dsymv(1.0, matrix, right[:, 0], lower=1)
        return column[:, None]
    product: Array = blas.dsymm(1.0, matrix, right, lower=1)
    return product


def triangular_product(factor: Array, right: Array) -> Array:
    """L right, written over `right` if that is Fortran-ordered."""
    product: Array = blas.dtrmm(1.0, factor, right, lower=1, overwrite_b=1)
    return product
