"""LAPACK in place, on the lower triangle of Fortran-ordered matrices, in their own precision."""

from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack

from tprd_cli.core.arrays import Array


@cache
def _routine(name: str, dtype: np.dtype[Any]) -> Any:
    library = lapack if hasattr(lapack, f"d{name}") else blas
    return getattr(library, ("s" if dtype == np.float32 else "d") + name)


def cholesky(matrix: Array) -> Array:
    """L with LL' = matrix. The upper triangle is left as it was."""
    factor, failed = _routine("potrf", matrix.dtype)(matrix, lower=1, overwrite_a=1, clean=0)
    if failed:
        raise np.linalg.LinAlgError("The covariance matrix is not positive definite.")
    return np.asarray(factor)


def log_determinant(factor: Array) -> float:
    return 2 * float(np.log(factor.diagonal(), dtype=float).sum())


def solve(factor: Array, right: Array) -> Array:
    """(LL')⁻¹ right."""
    if right.ndim == 1:  # Two solves with a vector are quicker than LAPACK's one with a matrix.
        half = _routine("trsv", factor.dtype)
        vector: Array = half(factor, half(factor, right, lower=1), lower=1, trans=1, overwrite_x=1)
        return vector
    solution: Array = _routine("potrs", factor.dtype)(factor, right, lower=1)[0]
    return solution


def invert_triangle(factor: Array) -> Array:
    """L⁻¹, by halves: up to three times as fast as OpenBLAS's `trtri`, which is slow on small L."""
    half, product = len(factor) // 2, _routine("trmm", factor.dtype)
    if not 24 < half <= 1500:
        factor[:] = _routine("trtri", factor.dtype)(factor, lower=1, overwrite_c=1)[0]
        return factor
    top = factor[:half, :half] = invert_triangle(factor[:half, :half].copy("F"))
    corner = product(-1.0, top, factor[half:, :half], side=1, lower=1)
    del top  # Each of these copies is a quarter of the matrix.
    end = factor[half:, half:] = invert_triangle(factor[half:, half:].copy("F"))
    factor[half:, :half] = product(1.0, end, corner, lower=1, overwrite_b=1)
    return factor


def invert(factor: Array) -> Array:
    """(LL')⁻¹."""
    square = _routine("lauum", factor.dtype)
    inverse: Array = square(invert_triangle(factor), lower=1, overwrite_c=1)[0]
    return inverse


def symmetric_product(matrix: Array, right: Array) -> Array:
    if right.shape[1] == 1:
        column: Array = _routine("symv", matrix.dtype)(1.0, matrix, right[:, 0], lower=1)
        return column[:, None]
    product: Array = _routine("symm", matrix.dtype)(1.0, matrix, right, lower=1)
    return product


def triangular_product(factor: Array, right: Array) -> Array:
    """L right, written over `right` if that is Fortran-ordered."""
    product: Array = blas.dtrmm(1.0, factor, right, lower=1, overwrite_b=1)
    return product
