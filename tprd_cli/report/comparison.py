"""What `tprd compare` prints: a ranking, or for several data sets or shares, a Table 7."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from tprd_cli.evaluation.ranking import SAME
from tprd_cli.report.formats import RENDERERS, Cell, Estimate, ResultTable

Row = Mapping[str, Any]

WIDEST = 3  # models side by side; more get a row each
_RANKING = {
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
_SETTING = {"Data set": "data", "Outliers": "outliers", "nu": "nu", "Seed": "seed"}
_SIZES = {"Splits": "splits", "Training rows": "n_train", "Test rows": "n_test"}


@dataclass(frozen=True)
class ComparisonReport:
    """`rows` are rankings in turn. `options` are those that all fits share, by their names."""

    rows: Sequence[Row]
    options: Mapping[str, object]
    forecast: bool = False

    def export(self, suffix: str) -> str:
        return self._by_setting() if suffix == ".csv" else RENDERERS[suffix](self.table())

    def table(self) -> ResultTable:
        return self._table_7() if self._rankings[1:] else self._ranking()

    @property
    def _rankings(self) -> list[list[Row]]:
        return [list(rows) for _, rows in groupby(self.rows, lambda r: (r["data"], r["outliers"]))]

    def _ranking(self) -> ResultTable:
        def excess(row: Row, name: str) -> Cell:
            return None if row["rank"] == 1 else Estimate(**row[name])

        rows = [
            [
                *[row["rank"], self._model(row), row["kernel"]],
                *[row["mse"], excess(row, "mse_excess"), row["verdict"]],
                *[row["nlpd"], excess(row, "nlpd_excess"), row["coverage"], row["seconds"]],
            ]
            for row in self.rows
        ]
        best, kind = self.rows[0], "splits by time, the first" if self.forecast else "random splits"
        return ResultTable(
            list(_RANKING),
            rows,
            f"{best['target']} in {best['data']}: means of {best['splits']} {kind} into "
            f"{best['n_train']:,} training and {best['n_test']:,} test rows. {self._settings()}",
            "The target is standardised, so predicting its mean has an MSE near 1. Brackets are "
            "95% intervals of paired differences: a verdict is unclear where the MSE's includes "
            "zero. Coverage is that of the 95% prediction intervals.",
            list(_RANKING.values()),
        )

    def _table_7(self) -> ResultTable:
        def scores(row: Row) -> list[Cell]:
            ratio = row["ratio"]
            is_clear = not ratio["low"] <= 1 <= ratio["high"] and abs(ratio["value"] - 1) > SAME
            paired: list[Cell] = [Estimate(**ratio, bold=is_clear), row["wins"]]
            return [Estimate(**row["mse_band"]), *(paired if row["place"] else [None, None])]

        rankings = [sorted(rows, key=lambda row: row["place"]) for rows in self._rankings]
        has_kernels = len({row["kernel"] for row in self.rows} - {""}) > 1
        names = [f"{self._model(row)} {row['kernel'] * has_kernels}".strip() for row in rankings[0]]
        rows: list[list[Cell]]
        if len(names) <= WIDEST:
            header = [f"{names[0]} MSE"]
            header += [
                f"{name} {score}" for name in names[1:] for score in ("MSE", "ratio", "wins")
            ]
            digits = ["#.3g", *["#.3g", ".3f", ".0%"] * len(names[1:])]
            rows = [
                [
                    first["data"],
                    first["outliers"],
                    scores(first)[0],
                    *(c for r in rest for c in scores(r)),
                ]
                for first, *rest in rankings
            ]
        else:
            header, digits = ["Model", "MSE", "Ratio", "Wins"], ["", "#.3g", ".3f", ".0%"]
            rows = [
                [row["data"], row["outliers"], name, *scores(row)]
                for ranking in rankings
                for row, name in zip(ranking, names, strict=True)
            ]
        splits = (
            f"{self.rows[0]['splits']} {'splits by time' if self.forecast else 'random splits'}"
        )
        return ResultTable(
            ["Data set", "Outliers", *header],
            rows,
            f"Test MSE of the standardised target on {splits}. {self._settings()}",
            f"MSE: the median and the central 95%. Ratio: the MSE of {names[0]} over this model's "
            "on the same split, as a geometric mean with its 95% interval, marked where that "
            "excludes one. Wins: the share of splits on which it is the better of the two.",
            ["", "g", *digits],
        )

    def _by_setting(self) -> str:
        """CSV has no caption, so each row has all of its settings."""
        table, columns = self._ranking(), _SETTING | _SIZES
        rows = [
            [
                *[cells[0], row["model"], *cells[2:], *(row[key] for key in columns.values())],
                *[Estimate(**row["mse_band"]), Estimate(**row["ratio"]), row["wins"]],
                *map(str, self.options.values()),
            ]
            for cells, row in zip(table.rows, self.rows, strict=True)
        ]
        header = [*table.header, *columns, "Median MSE", "Ratio", "Wins", *self.options]
        return replace(table, header=header, rows=rows).csv()

    def _model(self, row: Row) -> str:
        has_several = len({each["nu"] for each in self.rows} - {None}) > 1
        return str(row["model"]) + f" (ν = {_shown(row['nu'])})" * (has_several and bool(row["nu"]))

    def _settings(self) -> str:
        """As the options that give them."""
        varied = {
            name: ",".join(
                dict.fromkeys(_shown(row[name]) for row in rows if row[name] not in ("", None))
            )
            for rows in [sorted(self.rows, key=lambda row: row["place"])]
            for name in ("model", "kernel", "nu", "outliers", "seed")
        }
        named = (varied | dict(self.options)).items()
        return (
            "Settings: "
            + "; ".join(f"{name} {_shown(value)}" for name, value in named if value)
            + "."
        )


def _shown(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
