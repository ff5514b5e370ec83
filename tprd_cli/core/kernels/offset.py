"""The offset kernel: a random intercept for each label."""

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.kernels.base import (
    LN_MAX_AMPLITUDE,
    Block,
    Factors,
    Hyperparameters,
    Kernel,
    Multiply,
    named,
)


class Offset(Kernel):
    """σ_f² where x = x′, and zero elsewhere."""

    names = ("ln_sigma_f",)
    factor_count = 1

    def __init__(self, input_of: Indices, *, ard: bool) -> None:
        self.bounds = np.array([(-LN_MAX_AMPLITUDE, LN_MAX_AMPLITUDE)])
        self.scale_direction = np.ones(1)
        self.length_scale_directions = np.zeros((len(input_of), 1))
        self.period_columns = np.full(1, -1)
        self.mixer = np.random.default_rng(0).uniform(1, 2, len(input_of))

    def keys(self, X: Array) -> Array:
        """One number for each row, which only equal rows share."""
        keys: Array = (X * self.mixer).cumsum(axis=-1)[..., -1]  # `sum` varies its order.
        return keys

    def blocks(self, theta: Array, A: Array, B: Array) -> Block:
        a, b, variance = self.keys(A), self.keys(B), np.exp(2 * theta[0])

        def block(rows: slice, columns: slice) -> tuple[Array, Factors]:
            k = variance * (b[..., columns, None] == a[..., None, rows]).mT
            return k, (k,)

        return block

    def diagonal(self, theta: Array, X: Array) -> Array:
        return np.full(X.shape[:-1], np.exp(2 * theta[0]))

    def derivatives(self, theta: Array, X: Array, multiply: Multiply) -> Array:
        return 2 * multiply(0, np.ones((len(X), 1)))

    def coordinates(self, theta: Array, X: Array) -> Array:
        return X

    def starts(self, X: Array, y: Array) -> list[Array]:
        return [np.full(1, -0.7)]

    def describe(self, theta: Array) -> Hyperparameters:
        return named(self.names, theta)
