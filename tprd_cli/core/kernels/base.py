"""What every kernel provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import DTypeLike

from tprd_cli.core.arrays import Array, Indices

Hyperparameters = dict[str, float | list[float]]

Factors = Iterable[Array]
"""Derivative factors: matrices of K's shape, shared by many ∂K/∂θⱼ.

Each ∂K/∂θⱼ is a sum of elementwise products of a factor with a matrix of rank one, so the
derivatives need no n×n×p array. They may be lazy, since a prediction never looks at them.
"""

Block = Callable[[slice, slice], tuple[Array, Factors]]
"""Gives K and its derivative factors for some rows and columns."""

Multiply = Callable[[int, Array], Array]
"""(factor's index, R) ↦ (W ∘ factor) R, for a stack of weight matrices W that the solver picks."""

LN_MAX_AMPLITUDE = 11.5  # Signal over noise of 1e5: beyond it, Σ is singular to rounding.
LN_ELL_BOUNDS = (-14.0, 14.0)


class Kernel(ABC):
    """A covariance function of standardised inputs. `theta` holds its log parameters.

    Attributes:
        names: one for each parameter; those of a list repeat.
        bounds: (parameters, 2), with the noise's standard deviation as the unit of amplitude.
        scale_direction: theta + t·scale_direction multiplies K by e²ᵗ. It is None without a free
            amplitude (the paper's β-property).
        length_scale_directions: (columns, parameters). Adding a row to theta multiplies that
            column's ℓ by e.
        period_columns: for each parameter, the column whose log period it is, or else −1.
        factor_count: how many derivative factors a block has.
        is_stationary: whether k depends on x − x′ alone, and so not on the origin.
    """

    names: tuple[str, ...]
    bounds: Array
    scale_direction: Array | None
    length_scale_directions: Array
    period_columns: Indices
    factor_count: int
    is_stationary: bool = True

    @abstractmethod
    def blocks(self, theta: Array, A: Array, B: Array) -> Block:
        """K(A, B), to be computed in pieces that fit the cache. Leading axes are stacks.

        If A has single precision, so may K.
        """

    @abstractmethod
    def diagonal(self, theta: Array, X: Array) -> Array: ...

    @abstractmethod
    def derivatives(self, theta: Array, X: Array, multiply: Multiply) -> Array:
        """The row sums of W ∘ ∂K/∂θⱼ, of shape (weights, rows, parameters)."""

    @abstractmethod
    def coordinates(self, theta: Array, X: Array) -> Array:
        """X in a space where near rows are strongly correlated."""

    @abstractmethod
    def starts(self, X: Array, y: Array) -> list[Array]:
        """Values of theta worth trying, each with a variance near one; the usual best first."""

    @abstractmethod
    def describe(self, theta: Array) -> Hyperparameters: ...

    def matrix(self, theta: Array, A: Array, B: Array) -> Array:
        return self.blocks(theta, A, B)(slice(None), slice(None))[0]


class ScaledKernel(Kernel):
    """A kernel of x/ℓ. Its parameters are ln ℓ, then those of `extras`, then ln σ_f."""

    has_amplitude = True
    max_ln_amplitude = LN_MAX_AMPLITUDE

    def __init__(self, input_of: Indices, *, ard: bool) -> None:
        """`input_of` numbers the input that each column of X belongs to; ARD gives each one ℓ."""
        self.ard = ard
        self.input_of = input_of
        self.ell_index = input_of if ard else np.zeros_like(input_of)
        self.ell_count = int(self.ell_index.max(initial=0)) + 1
        self.membership = np.eye(self.ell_count)[self.ell_index]

        self.names = ("ln_ell",) * self.ell_count + self.extras()
        bounds = [LN_ELL_BOUNDS] * len(self.names)
        self.scale_direction = None
        if self.has_amplitude:
            self.names += ("ln_sigma_f",)
            bounds.append((-LN_MAX_AMPLITUDE, self.max_ln_amplitude))
            self.scale_direction = np.eye(len(self.names))[-1]
        self.bounds = np.array(bounds)
        self.period_columns = np.full(len(self.names), -1)
        self.length_scale_directions = np.eye(len(self.names))[self.ell_index]

    def extras(self) -> tuple[str, ...]:
        return ()

    def ln_variance(self, theta: Array) -> float:
        return 2 * float(theta[-1]) if self.has_amplitude else 0.0

    def coordinates(self, theta: Array, X: Array) -> Array:
        return X * np.exp(-theta[self.ell_index])

    def starts(self, X: Array, y: Array) -> list[Array]:
        return [self.with_ln_ell(np.log(max(X.shape[1], 1)) / 2)]

    def with_ln_ell(self, ln_ell: float | Array) -> Array:
        theta = np.zeros(len(self.names))
        theta[: self.ell_count] = ln_ell
        return theta

    def describe(self, theta: Array) -> Hyperparameters:
        described = named(self.names, theta)
        return described | {"ln_ell": theta[: self.ell_count].tolist()} if self.ard else described


def named(names: Sequence[str], theta: Array) -> Hyperparameters:
    """Values that share a name make a list."""
    lists: dict[str, list[float]] = {}
    for name, value in zip(names, theta.tolist(), strict=True):
        lists.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in lists.items()}


def inner_products(
    left: Array, right: Array, dtype: DTypeLike = float
) -> Callable[[slice, slice], Array]:
    """Blocks of left·right', Fortran-ordered as LAPACK wants them."""
    columns = np.ascontiguousarray(left.mT)
    return lambda i, j: (right[..., j, :] @ columns[..., i]).astype(dtype, copy=False).mT


def squared_norms(Z: Array) -> Array:
    norms: Array = np.einsum("...i,...i->...", Z, Z)
    return norms
