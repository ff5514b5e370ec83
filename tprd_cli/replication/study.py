"""What `tprd tables` and `tprd verify` need to know about an experiment."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pandas as pd

from tprd_cli.evaluation.grid import Job


@dataclass(frozen=True)
class Claim:
    """A statement put to the test. One with a `reason` is known not to hold."""

    statement: str
    holds: bool
    evidence: str
    reason: str = ""

    @property
    def as_expected(self) -> bool:
        return self.holds != bool(self.reason)

    @property
    def verdict(self) -> str:
        found = "holds" if self.holds else "does not hold"
        return found if self.as_expected else f"CHANGED: {found}"


@dataclass(frozen=True)
class Tolerance:
    """How far a recorded number may move from one machine to another."""

    relative: float = 0.0
    absolute: float = 0.0


@dataclass(frozen=True)
class Study:
    """Jobs give flat records, each with an "experiment"; a "data" column is added to them."""

    name: str
    data: tuple[str, ...]  # one file of records each
    jobs: Callable[[str], list[Job]]  # for one of `data`
    claims: Callable[[pd.DataFrame], list[Claim]]  # from the records of all `data`
    tolerances: Mapping[str, Tolerance]  # the columns that must not drift
