"""Blocks of rows, on which a large table's hyperparameters are learned."""

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.kernels.base import squared_norms


def blocks(coordinates: Array, count: int, size: int, rng: np.random.Generator) -> list[Indices]:
    """Disjoint blocks of neighbouring rows.

    If they are too narrow to show the length-scale, the last is spread over the whole table.
    """
    norms = squared_norms(coordinates)
    count = min(count, len(norms) // size)
    taken: list[Indices] = []
    reaches: list[float] = []
    for place in range(count):
        free = np.flatnonzero(np.isfinite(norms))
        if 0 < place == count - 1 and np.median(reaches) < 0.5:  # in squared length-scales
            block = rng.choice(free, size, replace=False)
        else:
            centre = coordinates[rng.choice(free)]
            distances = norms - 2 * (coordinates @ centre)
            block = np.argpartition(distances, size - 1)[:size]
            reaches.append(distances[block[-1]] + centre @ centre)
        norms[block] = np.inf
        taken.append(np.sort(block))
    return taken
