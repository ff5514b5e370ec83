"""Ranks models by their test errors on the same splits."""

import pandas as pd

from tprd_cli.evaluation.grid import Record
from tprd_cli.evaluation.intervals import Interval, band, geometric_interval, mean_interval

# Test errors that differ by a smaller share than this differ by the optimiser's tolerance.
SAME = 5e-4


def ranking(trials: pd.DataFrame) -> list[Record]:
    """Each candidate's mean scores, and its paired differences from the best candidate's.

    As in the paper's Table 7, `ratio` is the MSE of the first that was named over its own.
    """
    by_setting = trials.groupby(["model", "kernel", "nu"], sort=False)
    groups = [rows.set_index("seed").assign(place=i) for i, (_, rows) in enumerate(by_setting)]
    first = groups[0]["mse"].clip(1e-300)
    lowest = max(min(rows["mse"].mean() for rows in groups), 1e-12)
    # Among equal errors, as Theorem 2 makes GPR's and TPRD's, the better density comes first.
    groups.sort(key=lambda r: ((r["mse"].mean() / lowest - 1) // SAME, r["nlpd"].mean()))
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
            | {"nu": rows["nu"].tolist()[0] or None, "place": int(rows["place"].iloc[0])}
            | {"mse_band": band(rows["mse"])._asdict(), "wins": float((rows["mse"] < first).mean())}
            | {"ratio": geometric_interval(first / rows["mse"].clip(1e-300))._asdict()}
            | {"verdict": "best" if rank == 1 else _verdict(excess)}
            | {"n_train": n_train, "n_test": n_test, "splits": len(rows)}
            | {"solver": rows["solver"].iloc[0], "unconverged": int((~rows["converged"]).sum())}
        )
    return ranked


def _verdict(excess: Interval) -> str:
    if abs(excess.value) < SAME:
        return "same"
    return "worse" if excess.low > 0 else "unclear"
