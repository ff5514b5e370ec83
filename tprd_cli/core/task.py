"""What every model is given to learn from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tprd_cli.core.arrays import Array, Indices, Mask, is_number
from tprd_cli.core.search.search import OnStep
from tprd_cli.core.settings import Settings
from tprd_cli.core.timeline import Timeline
from tprd_cli.core.uncertainty import Uncertainty


@dataclass(frozen=True)
class Task:
    """Rows in the user's units, sorted and without copies; `distinct` counts their inputs.

    If it `is_grouped`, the last input only says which group a row belongs to.
    """

    X: Array
    y: Array
    uncertainty: Uncertainty
    input_of: Indices
    distinct: int
    settings: Settings
    timeline: Timeline | None = None
    is_grouped: bool = False
    on_step: OnStep = None

    def on(self, rows: Indices | Mask) -> "Task":
        X, y, uncertainty = self.X[rows], self.y[rows], self.uncertainty[rows]
        return replace(self, X=X, y=y, uncertainty=uncertainty, distinct=min(self.distinct, len(y)))

    @cached_property
    def is_continuous(self) -> bool:
        """Whether no one value of the target holds half of the rows."""
        return bool(2 * np.unique_counts(self.y).counts.max() < len(self.y))

    @cached_property
    def inputs(self) -> int:
        """How many the curve has; the group is none of them."""
        return int(self.input_of.max()) + 1 - self.is_grouped

    @cached_property
    def labels(self) -> list[int]:
        """Which of those inputs are categories."""
        input_of = self.input_of[self.columns]
        return sorted(set(input_of[~is_number(input_of)].tolist()))

    @cached_property
    def columns(self) -> slice:
        """Those of the curve's inputs."""
        return slice(np.count_nonzero(self.input_of < self.inputs))

    @property
    def finds_seasons(self) -> bool:
        return self.settings.model == "auto" and self.settings.kernel is None

    @property
    def offset_kernel(self) -> str:
        return f"offset({self.inputs + 1})"
