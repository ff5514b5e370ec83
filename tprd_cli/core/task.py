"""What every model is given to learn from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.search.search import OnStep
from tprd_cli.core.settings import Settings
from tprd_cli.core.timeline import Timeline


@dataclass(frozen=True)
class Task:
    """Rows in the user's units, sorted and without copies; `distinct` counts their inputs."""

    X: Array
    y: Array
    groups: Indices
    distinct: int
    settings: Settings
    timeline: Timeline | None = None
    on_step: OnStep = None

    @cached_property
    def is_continuous(self) -> bool:
        """Whether no one value of the target holds more than half of the rows."""
        return bool(2 * np.count_nonzero(self.y == np.median(self.y)) <= len(self.y))
