"""Sums of kernels."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import accumulate

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.kernels.base import Block, Hyperparameters, Kernel, Layers, Multiply


class Sum(Kernel):
    """k₁ + k₂ + …; the names of later parts' parameters end in _2, _3, …"""

    def __init__(self, parts: Sequence[Kernel]) -> None:
        self.parts = parts
        self.suffixes = ["", *(f"_{place}" for place in range(2, len(parts) + 1))]
        self.names = tuple(
            name + suffix
            for part, suffix in zip(parts, self.suffixes, strict=True)
            for name in part.names
        )
        self.bounds = np.vstack([part.bounds for part in parts])
        self.sharpening = np.hstack([part.sharpening for part in parts])
        self.layers = sum(part.layers for part in parts)
        scalings = [part.scaling for part in parts if part.scaling is not None]
        self.scaling = np.concatenate(scalings) if len(scalings) == len(parts) else None

    def split(self, theta: Array) -> Iterator[tuple[Kernel, Array]]:
        for part in self.parts:
            own, theta = theta[: len(part.names)], theta[len(part.names) :]
            yield part, own

    def blocks(self, theta: Array, A: Array, B: Array) -> Block:
        blocks = [part.blocks(own, A, B) for part, own in self.split(theta)]

        def block(rows: slice, columns: slice) -> tuple[Array, Layers]:
            pieces = [part_block(rows, columns) for part_block in blocks]
            total = reduce(np.add, [k for k, _ in pieces])
            return total, [layer for _, layers in pieces for layer in layers]

        return block

    def diagonal(self, theta: Array, X: Array) -> Array:
        return reduce(np.add, [part.diagonal(own, X) for part, own in self.split(theta)])

    def derivatives(self, theta: Array, X: Array, multiply: Multiply) -> Array:
        def shifted(first: int, layer: int, right: Array) -> Array:
            return multiply(first + layer, right)

        firsts = accumulate((part.layers for part in self.parts), initial=0)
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
            name + suffix: value
            for (part, own), suffix in zip(self.split(theta), self.suffixes, strict=True)
            for name, value in part.describe(own).items()
        }
