"""Ranks models by their test errors on the same splits."""

import pandas as pd

from tprd_cli.evaluation.grid import Record
from tprd_cli.evaluation.intervals import Interval, mean_interval

# Test errors that differ by a smaller share than this differ by the optimiser's tolerance.
_SAME = 5e-4


def ranking(trials: pd.DataFrame) -> list[Record]:
    """Each candidate's mean scores, and its paired differences from the best candidate's."""
    groups = [rows.set_index("seed") for _, rows in trials.groupby(["model", "kernel"], sort=False)]
    lowest = max(min(rows["mse"].mean() for rows in groups), 1e-12)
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
