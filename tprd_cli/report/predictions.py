"""Predictions as CSV, beside the cells that they are for."""

import pandas as pd

from tprd_cli.core.prediction import Prediction
from tprd_cli.reading.cells import as_text, canonical
from tprd_cli.reading.table import Table
from tprd_cli.report.formats import csv_text

RESULTS = ["mean", "sd", "lower", "upper", "curve_sd", "median"]


def result_names(table: Table) -> list[str]:
    """A name that the table already has gets a prefix."""
    taken, names = set(map(canonical, table.names)), []
    for name in RESULTS:
        while name in taken:
            name = f"predicted_{name}"
        names.append(name)
    return names


def prediction_csv(table: Table, prediction: Prediction, level: float, *, header: bool) -> str:
    results = [prediction.mean, prediction.sd, *prediction.interval(level)]
    results += [prediction.curve_sd, prediction.median]
    cells = table.frame if table.origin.separator else table.frame.map(as_text)
    frame = pd.DataFrame(dict(zip(result_names(table), results, strict=True)), cells.index)
    return csv_text(pd.concat([cells, frame], axis=1), header=header)
