"""Kernels made of other kernels: sums, products, and a kernel on chosen columns."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import accumulate

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.kernels.base import Block, Factors, Hyperparameters, Kernel, Multiply


class Composite(Kernel):
    """Its parameters are its parts' in turn; the names of later ones end in _2, _3, …"""

    combine: np.ufunc

    def __init__(self, parts: Sequence[Kernel]) -> None:
        self.parts = parts
        self.names = tuple(name for part in parts for name in part.names)
        self.bounds = np.vstack([part.bounds for part in parts])
        self.length_scale_directions = np.hstack([part.length_scale_directions for part in parts])
        self.period_columns = np.concatenate([part.period_columns for part in parts])
        self.factor_count = sum(part.factor_count for part in parts)
        self.is_stationary = all(part.is_stationary for part in parts)

    def split(self, theta: Array) -> Iterator[tuple[Kernel, Array]]:
        for part in self.parts:
            own, theta = theta[: len(part.names)], theta[len(part.names) :]
            yield part, own

    def diagonal(self, theta: Array, X: Array) -> Array:
        return reduce(self.combine, [part.diagonal(own, X) for part, own in self.split(theta)])

    def derivatives(self, theta: Array, X: Array, multiply: Multiply) -> Array:
        def shifted(first: int, index: int, right: Array) -> Array:
            return multiply(first + index, right)

        firsts = accumulate((part.factor_count for part in self.parts), initial=0)
        by_part = [
            part.derivatives(own, X, partial(shifted, first))
            for (part, own), first in zip(self.split(theta), firsts, strict=False)
        ]
        return np.concatenate(by_part, axis=-1)

    def coordinates(self, theta: Array, X: Array) -> Array:
        return np.hstack([part.coordinates(own, X) for part, own in self.split(theta)])

    def starts(self, X: Array, y: Array) -> list[Array]:
        """Each part's starts in turn, beside the first of the others."""
        by_part = [part.starts(X, y) for part in self.parts]
        firsts = [starts[0] for starts in by_part]
        return [np.concatenate(firsts)] + [
            np.concatenate([*firsts[:place], start, *firsts[place + 1 :]])
            for place, starts in enumerate(by_part)
            for start in starts[1:]
        ]

    def describe(self, theta: Array) -> Hyperparameters:
        return {
            name + (f"_{place}" if place > 1 else ""): value
            for place, (part, own) in enumerate(self._leaves(theta), start=1)
            for name, value in part.describe(own).items()
        }

    def _leaves(self, theta: Array) -> Iterator[tuple[Kernel, Array]]:
        for part, own in self.split(theta):
            yield from part._leaves(own) if isinstance(part, Composite) else [(part, own)]


class Sum(Composite):
    """k₁ + k₂ + …"""

    combine = np.add

    def __init__(self, parts: Sequence[Kernel]) -> None:
        super().__init__(parts)
        directions = [part.scale_direction for part in parts if part.scale_direction is not None]
        self.scale_direction = np.concatenate(directions) if len(directions) == len(parts) else None

    def blocks(self, theta: Array, A: Array, B: Array) -> Block:
        blocks = [part.blocks(own, A, B) for part, own in self.split(theta)]

        def block(rows: slice, columns: slice) -> tuple[Array, Factors]:
            pieces = [part_block(rows, columns) for part_block in blocks]
            total = reduce(np.add, [k for k, _ in pieces])
            return total, (factor for _, factors in pieces for factor in factors)

        return block


class Product(Composite):
    """k₁ · k₂ · … The first free amplitude serves the whole, and later ones stay at one."""

    combine = np.multiply

    def __init__(self, parts: Sequence[Kernel]) -> None:
        super().__init__(parts)
        self.scale_direction = None
        for part, places in self.split(np.arange(len(self.names), dtype=float)):
            own = places.astype(np.intp)
            if part.scale_direction is None:
                continue
            if self.scale_direction is None:
                self.scale_direction = np.zeros(len(self.names))
                self.scale_direction[own] = part.scale_direction
            else:
                self.bounds[own[np.flatnonzero(part.scale_direction)[0]]] = 0.0

    def blocks(self, theta: Array, A: Array, B: Array) -> Block:
        blocks = [part.blocks(own, A, B) for part, own in self.split(theta)]

        def block(rows: slice, columns: slice) -> tuple[Array, Factors]:
            pieces = [part_block(rows, columns) for part_block in blocks]
            return reduce(np.multiply, [k for k, _ in pieces]), _product_rule(pieces)

        return block


def _product_rule(pieces: list[tuple[Array, Factors]]) -> Factors:
    for place, (_, factors) in enumerate(pieces):
        others = reduce(np.multiply, [k for other, (k, _) in enumerate(pieces) if other != place])
        yield from (factor * others for factor in factors)


class OnColumns(Kernel):
    """A kernel that sees only some of the `width` columns."""

    def __init__(self, kernel: Kernel, columns: Indices, width: int) -> None:
        self.kernel, self.columns = kernel, columns
        self.names, self.bounds = kernel.names, kernel.bounds
        self.scale_direction, self.factor_count = kernel.scale_direction, kernel.factor_count
        self.is_stationary = kernel.is_stationary
        self.period_columns = np.append(columns, -1)[kernel.period_columns]
        self.length_scale_directions = np.zeros((width, len(self.names)))
        self.length_scale_directions[columns] = kernel.length_scale_directions

    def blocks(self, theta: Array, A: Array, B: Array) -> Block:
        a = A[..., self.columns]
        return self.kernel.blocks(theta, a, a if B is A else B[..., self.columns])

    def diagonal(self, theta: Array, X: Array) -> Array:
        return self.kernel.diagonal(theta, X[..., self.columns])

    def derivatives(self, theta: Array, X: Array, multiply: Multiply) -> Array:
        return self.kernel.derivatives(theta, X[..., self.columns], multiply)

    def coordinates(self, theta: Array, X: Array) -> Array:
        return self.kernel.coordinates(theta, X[..., self.columns])

    def starts(self, X: Array, y: Array) -> list[Array]:
        return self.kernel.starts(X[..., self.columns], y)

    def describe(self, theta: Array) -> Hyperparameters:
        return self.kernel.describe(theta)
