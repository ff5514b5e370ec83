"""Independent parts of the data only add up q and ln|Σ|, so every model works on them."""

from collections.abc import Sequence
from dataclasses import dataclass

from tprd_cli.core.covariance import Process
from tprd_cli.core.solvers.base import Derivatives, Solution, Solver


@dataclass(frozen=True)
class Independent:
    parts: Sequence[Solver]

    def __call__(self, process: Process) -> Solution:
        quads, logdets, counts, by_part = zip(*(part(process) for part in self.parts), strict=True)

        def derivatives() -> Derivatives:
            terms = zip(*(of_part() for of_part in by_part), strict=True)
            return Derivatives(*(sum(term[1:], term[0]) for term in terms))

        return Solution(sum(quads), sum(logdets), sum(counts), derivatives)
