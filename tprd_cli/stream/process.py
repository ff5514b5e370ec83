"""The Gaussian process that one particle stands for, and the algebra that both filters share."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from tprd_cli.core.arrays import Array
from tprd_cli.core.covariance import Covariance, Process
from tprd_cli.core.kernels import Kernel
from tprd_cli.core.kernels.base import squared_norms
from tprd_cli.core.linalg import cholesky, log_determinant
from tprd_cli.errors import InputError

# A dense support makes K singular in double precision. The nugget belongs to the prior itself:
# added only where K is inverted, it would inflate the variances.
NUGGET = 1e-8


@dataclass(frozen=True)
class Particle:
    """`theta` is the log parameters of the kernel and of equal noise."""

    kernel: Kernel
    theta: Array

    @cached_property
    def process(self) -> Process:
        return Covariance(self.kernel).at(self.theta)

    @property
    def noise(self) -> float:
        """σ²."""
        return math.exp(2 * self.process.ln_sigma)

    def cross(self, A: Array, B: Array) -> Array:
        return self.process.matrix(A, B)

    def variance(self, X: Array) -> Array:
        # Kernels take distances from inner products, which lose digits far from the origin.
        rounding = (1e-14 * squared_norms(self.process.coordinates(X))).clip(max=1.0)
        variance: Array = self.process.diagonal(X) * (1 + NUGGET + rounding) + NUGGET**2
        return variance

    def covariance(self, X: Array) -> Array:
        K = self.cross(X, X)
        np.fill_diagonal(K, self.variance(X))
        return K

    def conditional(self, S: Array, X: Array) -> tuple[Array, Array]:
        """A and Q such that f(X) = A f(S) + N(0, Q)."""
        L = factorise(self.covariance(S))
        V = whiten(L, self.cross(S, X))
        A = blas.dtrsm(1.0, L, V, lower=True, trans_a=True).T
        return A, self.covariance(X) - V.T @ V


def factorise(covariance: Array, noise: float = 0.0) -> Array:
    """L with LL' = covariance + noise·I, in the lower triangle. Uses up its argument."""
    covariance.flat[:: len(covariance) + 1] += noise
    try:
        return cholesky(covariance)
    except np.linalg.LinAlgError as error:
        raise InputError(
            "Rounding has made the kernel singular on these rows; look for wild values among "
            "the inputs, or choose another kernel."
        ) from error


def whiten(L: Array, B: Array) -> Array:
    """L⁻¹B."""
    white: Array = lapack.dtrtrs(L, B, lower=True)[0]
    return white


def log_normal(L: Array, white: Array) -> float:
    """ln N(r; 0, LL'), from white = L⁻¹r."""
    return -float(white @ white + log_determinant(L) + len(L) * math.log(2 * math.pi)) / 2
