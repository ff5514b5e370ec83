"""Models and kernels on the same random splits of one table, ranked by test error."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.scaling import Scale
from tprd_cli.core.settings import Settings
from tprd_cli.experiments.grid import Grid, Record
from tprd_cli.experiments.protocol import Protocol
from tprd_cli.experiments.scores import Interval, mean_interval, score

# Test errors that differ by a smaller share than this differ by the optimiser's tolerance.
_SAME = 5e-4


@dataclass(frozen=True)
class Comparison:
    X: Array
    y: Array
    groups: Indices
    protocol: Protocol

    def run(self, candidates: Sequence[Settings], splits: int, grid: Grid) -> list[Record]:
        """One record per candidate, the best first. Seeds count up from the candidates' own."""
        jobs = [
            partial(self._trial, replace(candidate, seed=candidate.seed + i))
            for i in range(splits)
            for candidate in candidates
        ]
        return ranking(pd.DataFrame(grid.run(jobs, "Comparing")))

    def _trial(self, settings: Settings) -> list[Record]:
        split = self.protocol.split(self.X, self.y, settings.seed, self.groups)
        fitted, scores = score(split, settings)
        if self.protocol.subset is None:  # One wild value would give each split other units.
            unit = split.target.spread / Scale.of(self.y).spread
            scores |= {"mse": scores["mse"] * unit**2, "nlpd": scores["nlpd"] + math.log(unit)}
        names = {"model": settings.model, "kernel": settings.kernel, "seed": settings.seed}
        sizes = {"n_train": len(split.y), "n_test": len(split.y_test)}
        return [names | sizes | scores | {"converged": fitted.converged, "solver": fitted.solver}]


def ranking(trials: pd.DataFrame) -> list[Record]:
    """Each candidate's mean scores, and its paired differences from the best candidate's."""
    groups = [rows.set_index("seed") for _, rows in trials.groupby(["model", "kernel"], sort=False)]
    lowest = max(min(rows["mse"].mean() for rows in groups), 1e-300)
    # Among equal errors, as Theorem 2 makes GPR's and TPRD's, the better density comes first.
    groups.sort(key=lambda r: ((r["mse"].mean() / lowest - 1) // _SAME, r["nlpd"].mean()))
    best = groups[0]
    n_train, n_test = int(best["n_train"].iloc[0]), int(best["n_test"].iloc[0])
    ranked = []
    for rank, rows in enumerate(groups, start=1):
        excess = mean_interval((rows["mse"] - best["mse"]) / lowest, n_test / n_train)
        density = mean_interval(rows["nlpd"] - best["nlpd"], n_test / n_train)
        ranked.append(
            {"rank": rank, "model": rows["model"].iloc[0], "kernel": rows["kernel"].iloc[0]}
            | {name: float(rows[name].mean()) for name in ("mse", "nlpd", "coverage", "seconds")}
            | {"mse_excess": excess._asdict(), "nlpd_excess": density._asdict()}
            | {"verdict": "best" if rank == 1 else _verdict(excess)}
            | {"n_train": n_train, "n_test": n_test, "splits": len(rows)}
            | {"solver": rows["solver"].iloc[0], "unconverged": int((~rows["converged"]).sum())}
        )
    return ranked


def _verdict(excess: Interval) -> str:
    if abs(excess.value) < _SAME:
        return "same"
    return "worse" if excess.low > 0 else "unclear"
