"""The paper's seven tables with our numbers beside its own, and their part of the results."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from tprd_cli.replication.labels import QUANTITIES, data_label, model_label
from tprd_cli.replication.paper import figures
from tprd_cli.replication.section import Section, table_files
from tprd_cli.report.formats import Cell, Estimate, ResultTable


def section(findings: Mapping[str, pd.DataFrame]) -> Section:
    cells, gains = findings["cells"], findings["gains"]
    splits = int(cells["splits"].max())
    tables = {f"table-{k}": _hyperparameters(k, cells[cells["table"] == k]) for k in range(1, 7)}
    tables["table-7"] = _table_7(cells, gains[gains["experiment"] == "band"])
    tables["protocols"] = _protocols(gains[gains["outliers"] > 0])
    bands = _bands(cells.dropna(subset="inside"))  # too long for a LaTeX float
    files = {
        "bands.md": bands.markdown().encode(),
        "bands.csv": bands.csv().encode(),
        "bands.png": figures.bands(cells),
        "outliers.png": figures.outliers(cells),
        "steps.png": figures.steps(findings["steps"], cells),
    }
    for stem, table in tables.items():
        files |= table_files(stem, table)
    introduction = (
        "Tang, Wang and Xia (2016). The paper does not give its splits, so a published value is "
        f"held against our *band*: the central 95% of {splits} seeded splits."
    )
    body = [
        "![GPR and TPRD with and without outliers](outliers.png)",
        "![Where each published value falls among our splits](bands.png)",
        "![Steps of gradient descent against ν](steps.png)",
        "Ours beside the published: Table "
        + ", ".join(f"[{k}](table-{k}.md)" for k in range(1, 8))
        + ", and [other readings of the outlier protocol](protocols.md), each also as `.csv` and "
        "`.tex`; [every published value against its band](bands.md), also as `.csv`.",
    ]
    return Section("The TPRD paper", introduction, "\n\n".join(body), files)


def _hyperparameters(number: int, cells: pd.DataFrame) -> ResultTable:
    quantities = list(cells["quantity"].unique())
    header, digits = ["Model"], [""]
    for quantity in quantities:
        header += [QUANTITIES[quantity], f"{QUANTITIES[quantity]} (paper)"]
        digits += [".0f" if quantity == "iterations" else ".4f"] * 2
    rows: list[list[Cell]] = [
        [model_label(*model), *values[["ours", "published"]].to_numpy().ravel().tolist()]
        for model, values in cells.groupby(["model", "nu"], sort=False)
    ]
    data, kernel = cells.iloc[0][["data", "kernel"]]
    return ResultTable(
        header,
        rows,
        f"Maximum likelihood on {data_label(data)}, {kernel} kernel (the paper's Table {number}).",
        "Each model is fitted by gradient descent on the split with seed 0. The paper's split is "
        "another, so compare the rows with each other, and the paper's values with our bands.",
        digits,
    )


def _table_7(cells: pd.DataFrame, gains: pd.DataFrame) -> ResultTable:
    mse = {(c["data"], c["outliers"], c["model"]): c for c in _rows(cells[cells["table"] == 7])}
    rows: list[list[Cell]] = []
    for gain in _rows(gains):
        gpr, tprd = (mse[gain["data"], gain["outliers"], model] for model in ("gpr", "tprd"))
        rows.append(
            [
                data_label(gain["data"], gain["outliers"]),
                *[_estimate(gpr), gpr["published"], _estimate(tprd), tprd["published"]],
                _estimate(gain, bold=not gain["low"] <= 1 <= gain["high"]),
                *[gain["published"], gain["wins"]],
            ]
        )
    columns = ["GPR MSE", "GPR (paper)", "TPRD MSE", "TPRD (paper)", "Ratio", "Ratio (paper)"]
    return ResultTable(
        ["Data set", *columns, "TPRD wins"],
        rows,
        "Test MSE of GPR and TPRD (ν = 10), se kernel (the paper's Table 7).",
        f"MSE: median and central 95% of {gains['splits'].max()} splits. Ratio: GPR over TPRD on "
        "the same split, as a geometric mean with its 95% interval. Bold: significant on "
        "this data set, in that the interval excludes one.",
        ["", ".3f", ".4f", ".3f", ".4f", ".3f", ".2f", ".0%"],
    )


def _bands(cells: pd.DataFrame) -> ResultTable:
    rows: list[list[Cell]] = [
        [
            *[cell["table"], data_label(cell["data"], cell["outliers"]), cell["kernel"]],
            *[model_label(cell["model"], cell["nu"]), QUANTITIES[cell["quantity"]]],
            *[_estimate(cell), cell["published"], "yes" if cell["inside"] else "NO"],
        ]
        for cell in _rows(cells)
    ]
    return ResultTable(
        ["Table", "Data set", "Kernel", "Model", "Quantity", "Ours", "Paper", "Inside"],
        rows,
        "Every published hyperparameter and MSE, against the median and central 95% of our splits.",
        digits=".4f",
    )


def _protocols(gains: pd.DataFrame) -> ResultTable:
    rows: list[list[Cell]] = [
        [
            "as in Table 7" if gain["experiment"] == "band" else gain["experiment"],
            *[data_label(gain["data"]), gain["splits"], gain["gpr"], gain["tprd"]],
            *[_estimate(gain), gain["published"]],
        ]
        for _, reading in gains.groupby("experiment", sort=False)
        for gain in _rows(reading)
    ]
    return ResultTable(
        ["Protocol", "Data set", "Splits", "GPR MSE", "TPRD MSE", "Ratio", "Ratio (paper)"],
        rows,
        "Other readings of the outlier protocol.",
        "MSE: the median. Ratio: GPR over TPRD, as in Table 7.",
        ".2f",
    )


def _rows(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    return frame.to_dict("records")


def _estimate(row: Mapping[str, float], *, bold: bool = False) -> Estimate:
    return Estimate(row["value"], row["low"], row["high"], bold)
