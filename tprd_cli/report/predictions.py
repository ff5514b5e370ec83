"""Predictions as CSV, beside the cells that they are for."""

from tprd_cli.core.prediction import Prediction
from tprd_cli.reading.cells import canonical
from tprd_cli.reading.table import Table
from tprd_cli.report.formats import csv_text

RESULTS = ["mean", "sd", "lower", "upper", "curve_sd"]


def result_names(table: Table) -> list[str]:
    """A name that the table already has gets a prefix."""
    taken, names = set(map(canonical, table.names)), []
    for name in RESULTS:
        while name in taken:
            name = f"predicted_{name}"
        names.append(name)
    return names


def prediction_csv(table: Table, prediction: Prediction, level: float, *, header: bool) -> str:
    import pandas as pd

    results = [prediction.mean, prediction.sd, *prediction.interval(level), prediction.curve_sd]
    names, columns = [*table.names, *result_names(table)], [*table.columns, *results]
    frame = pd.DataFrame(
        {name: pd.Series(c, dtype=c.dtype) for name, c in zip(names, columns, strict=True)}
    )
    return csv_text(frame, header=header)
