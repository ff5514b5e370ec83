"""The linear kernel."""

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.kernels.base import (
    LN_MAX_AMPLITUDE,
    Block,
    Factors,
    Multiply,
    ScaledKernel,
    inner_products,
    squared_norms,
)


class Linear(ScaledKernel):
    """x·x′/ℓ² (Tang et al. 2016, Eq. 26). Its free amplitude is 1/ℓ."""

    has_amplitude = False
    factor_count = 1
    is_stationary = False

    def __init__(self, input_of: Indices, *, ard: bool) -> None:
        super().__init__(input_of, ard=ard)
        self.scale_direction = -np.ones(self.ell_count)
        self.bounds[:, 0] = -LN_MAX_AMPLITUDE
        self.length_scale_directions[:] = 0

    def blocks(self, theta: Array, A: Array, B: Array) -> Block:
        products = inner_products(self.coordinates(theta, A), self.coordinates(theta, B), A.dtype)

        def block(rows: slice, columns: slice) -> tuple[Array, Factors]:
            k = products(rows, columns)
            return k, (np.ones((1, 1), k.dtype),)

        return block

    def diagonal(self, theta: Array, X: Array) -> Array:
        return squared_norms(self.coordinates(theta, X))

    def derivatives(self, theta: Array, X: Array, multiply: Multiply) -> Array:
        Z = self.coordinates(theta, X)
        return -2 * (Z * multiply(0, Z)) @ self.membership
