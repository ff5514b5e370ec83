"""What `tprd tables` and `tprd verify` need to know about an experiment."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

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
        """A comparison with NaN is false, but that is no disagreement."""
        return self.holds != bool(self.reason) and not re.search(r"\bnan\b", self.evidence)

    @property
    def verdict(self) -> str:
        found = "holds" if self.holds else "does not hold"
        return found if self.as_expected else f"CHANGED: {found}"


@dataclass(frozen=True)
class Tolerance:
    """How far a recorded number may move from one machine to another."""

    relative: float = 0.0
    absolute: float = 0.0


ANY_NUMBER = Tolerance(absolute=math.inf)


@dataclass(frozen=True)
class Study:
    """Jobs give flat records, each with an "experiment"; a "data" column is added to them."""

    name: str
    data: tuple[str, ...]  # one file of records each
    jobs: Callable[[str], list[Job]]  # for one of `data`
    claims: Callable[[pd.DataFrame], list[Claim]]  # from the records of all `data`
    tolerances: Mapping[str, Tolerance]  # A column without one must not move at all.
    checks: Mapping[str, Callable[[pd.DataFrame], bool]] = field(default_factory=dict)  # of sanity
