"""The replication's records, summarised beside the published values."""

from collections.abc import Iterator

import pandas as pd

from tprd_cli.evaluation.grid import Record
from tprd_cli.evaluation.intervals import band, geometric_interval
from tprd_cli.replication.paper.published import TABLE_7, TABLES, Variant

_SETTING = ["data", "kernel", "outliers", "model", "nu"]


def findings(records: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {"cells": cells(records), "gains": gains(records), "steps": steps(records)}


def cells(records: pd.DataFrame) -> pd.DataFrame:
    """One row per published number, with our band and, in Tables 1 to 6, our descent on seed 0."""
    bands = dict(iter(records[records["experiment"] == "band"].groupby(_SETTING)))
    descents = records.query("experiment == 'descent' and seed == 0").set_index(_SETTING)
    rows = []
    for cell in _published():
        key, quantity = tuple(cell[name] for name in _SETTING), cell["quantity"]
        if key in descents.index:
            cell["ours"] = descents[quantity].loc[key]
        if quantity != "iterations":
            values = bands[key][quantity]
            cell |= band(values)._asdict() | {"splits": len(values)}
            cell["inside"] = cell["low"] <= cell["published"] <= cell["high"]
        rows.append(cell)
    return pd.DataFrame(rows)


def gains(records: pd.DataFrame) -> pd.DataFrame:
    """GPR's test MSE over TPRD's on the same splits, for Table 7 ("band") and each variant."""
    pairs = records.query("kernel == 'se' and experiment != 'theorem'")
    rows = []
    for (data, outliers), published in TABLE_7.items():
        setting = pairs[(pairs["data"] == data) & (pairs["outliers"] == outliers)]
        gpr, tprd = published.values()
        for experiment, fits in setting.groupby("experiment", sort=False):
            mse = fits.pivot(index="seed", columns="model", values="mse")
            ratios = mse["gpr"] / mse["tprd"]
            rows.append(
                {"experiment": experiment, "data": data, "outliers": outliers}
                | geometric_interval(ratios)._asdict()
                | {"wins": (ratios > 1).mean(), "splits": len(ratios), "published": gpr / tprd}
                | {"gpr": mse["gpr"].median(), "tprd": mse["tprd"].median()}
            )
    return pd.DataFrame(rows)


def steps(records: pd.DataFrame) -> pd.DataFrame:
    """Steps of the descent: one row per data set, kernel and seed, one column per ν."""
    descents = records.query("experiment == 'descent' and model != 'tprk'")
    return descents.pivot(index=["data", "kernel", "seed"], columns="nu", values="iterations")


def _published() -> Iterator[Record]:
    def cell(number: int, data: str, kernel: str, outliers: float, model: Variant) -> Record:
        return {"table": number} | dict(
            zip(_SETTING, (data, kernel, outliers, *model), strict=True)
        )

    for number, table in TABLES.items():
        for model in table.rows:
            for quantity, value in table.row(model).items():
                place = cell(number, table.data, table.kernel, 0, model)
                yield place | {"quantity": quantity, "published": value}
    for (data, outliers), row in TABLE_7.items():
        for model, value in row.items():
            yield cell(7, data, "se", outliers, model) | {"quantity": "mse", "published": value}
