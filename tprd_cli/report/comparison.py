"""The ranking that `tprd compare` prints."""

from collections.abc import Mapping, Sequence
from typing import Any

from tprd_cli.report.formats import Cell, Estimate, ResultTable

_COLUMNS = {
    "Rank": "",
    "Model": "",
    "Kernel": "",
    "MSE": "#.4g",
    "MSE above best": "+z.1%",
    "Verdict": "",
    "NLPD": ".3f",
    "NLPD above best": "+z.2f",
    "Coverage": ".0%",
    "Seconds": ".3f",
}


def ranking_table(
    ranked: Sequence[Mapping[str, Any]], source: str, target: str, forecast: bool
) -> ResultTable:
    def excess(row: Mapping[str, Any], name: str) -> Cell:
        return None if row["rank"] == 1 else Estimate(**row[name])

    rows = [
        [
            *[row["rank"], row["model"], row["kernel"]],
            *[row["mse"], excess(row, "mse_excess"), row["verdict"]],
            *[row["nlpd"], excess(row, "nlpd_excess"), row["coverage"], row["seconds"]],
        ]
        for row in ranked
    ]
    best, kind = ranked[0], "splits by time, the first" if forecast else "random splits"
    return ResultTable(
        list(_COLUMNS),
        rows,
        f"{target} in {source}: means of {best['splits']} {kind} into "
        f"{best['n_train']:,} training and {best['n_test']:,} test rows.",
        "The target is standardised, so predicting its mean has an MSE near 1. Brackets are 95% "
        "intervals of paired differences: a verdict is unclear where the MSE's includes zero. "
        "Coverage is that of the 95% prediction intervals.",
        list(_COLUMNS.values()),
    )
