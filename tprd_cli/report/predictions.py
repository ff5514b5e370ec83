"""Predictions as a data frame or as CSV, beside the cells that they are for."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from tprd_cli.core.arrays import Indices
from tprd_cli.core.prediction import Prediction
from tprd_cli.reading.cells import as_text, canonical
from tprd_cli.reading.table import Table
from tprd_cli.report.formats import csv_text

RESULTS = ["mean", "sd", "lower", "upper", "curve_sd", "median"]


@dataclass(frozen=True, repr=False, eq=False)
class IndexedPrediction(Prediction):
    """It knows the index of the caller's data frame."""

    index: "pd.Index | None" = None

    @classmethod
    def of(cls, prediction: Prediction, index: "pd.Index | None") -> Self:
        return cls(prediction.components, prediction.weights, prediction.bounds, index)

    def take(self, rows: Indices) -> Self:
        return replace(super().take(rows), index=None)

    def to_frame(self, level: float = 0.95) -> pd.DataFrame:
        """With the columns that `tprd predict` adds."""
        results = [self.mean, self.sd, *self.interval(level), self.curve_sd, self.median]
        return pd.DataFrame(dict(zip(RESULTS, results, strict=True)), self.index)


def result_names(columns: Iterable[str]) -> list[str]:
    """A name that the table already has gets a prefix."""
    taken, names = set(map(canonical, columns)), []
    for name in RESULTS:
        while name in taken:
            name = f"predicted_{name}"
        names.append(name)
    return names


def with_predictions(
    cells: pd.DataFrame, prediction: Prediction, level: float = 0.95
) -> pd.DataFrame:
    results = IndexedPrediction.of(prediction, None).to_frame(level).set_axis(cells.index)
    return pd.concat([cells, results.set_axis(result_names(cells.columns), axis=1)], axis=1)


def prediction_csv(table: Table, prediction: Prediction, level: float, *, header: bool) -> str:
    cells = table.frame if table.origin.separator else table.frame.map(as_text)
    return csv_text(with_predictions(cells, prediction, level), header=header)
