"""What every model is given to learn from."""

from dataclasses import dataclass

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.search.search import OnStep
from tprd_cli.core.settings import Settings


@dataclass(frozen=True)
class Task:
    """Rows in the user's units, sorted and without copies; `distinct` counts their inputs."""

    X: Array
    y: Array
    groups: Indices
    distinct: int
    settings: Settings
    on_step: OnStep = None
