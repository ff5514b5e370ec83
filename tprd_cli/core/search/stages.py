"""Which rows the search looks at, stage by stage, and how far it refines on them."""

from typing import NamedTuple

import numpy as np

from tprd_cli.core.problem import BLOCK_ROWS, Problem

BLOCKS_PAY_FROM = 400  # distinct rows
BLOCK_PRECISION = 1 / 3**2  # of a prior that keeps what a few blocks cannot tell near its start


class Stage(NamedTuple):
    """The starts are compared in the first stage, and each later one goes on from the best.

    Attributes:
        tolerance: the stage ends when a step promises less than this many nats.
        blocks, block_rows: so many blocks of neighbouring rows; without blocks, the whole table.
        precision: of an extra Gaussian prior about the usual start.
        draws: how often the blocks may be drawn anew, while the fit changes which rows are near.
        is_scattered: whether there is one block, of rows from all over the table.
        negligible: a step that promises less than this many nats is not even tried.
    """

    tolerance: float
    blocks: int = 0
    block_rows: int = BLOCK_ROWS
    precision: float = 0.0
    draws: int = 1
    is_scattered: bool = False
    negligible: float = 0.0


def stages(problem: Problem, tolerance: float | None = None) -> list[Stage]:
    """With a `tolerance`, no stage refines further than that."""
    rows = len(problem.distinct)
    few_blocks = Stage(1.0, 6, int(np.clip(rows // 6, 100, BLOCK_ROWS)), BLOCK_PRECISION)
    if not problem.is_exact:
        more_blocks = Stage(2.0, 10, precision=BLOCK_PRECISION, draws=5)
        table = [
            few_blocks,
            more_blocks,
            Stage(0.5, int(np.clip(rows // (2 * BLOCK_ROWS), 24, 80))),
        ]
    elif problem.is_low_rank:
        table = [Stage(1e-8)]
    else:
        # Digits that no statistic can feel are bought only where they are cheap: on few rows, and
        # with the paper's two parameters, which converge quadratically.
        cost = (rows / 300) ** 3
        precise = 1e-7 * cost**2 if len(problem.covariance.kernel.names) <= 2 else 2e-3 * cost
        table = [few_blocks] * (rows >= BLOCKS_PAY_FROM) + [Stage(min(precise, 0.1))]
    return [stage._replace(tolerance=max(stage.tolerance, tolerance or 0.0)) for stage in table]
