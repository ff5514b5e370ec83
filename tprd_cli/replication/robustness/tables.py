"""Our own table and figure: GPR, TPRD and the robust model against the oracle."""

import numpy as np
import pandas as pd

from tprd_cli.replication.labels import data_label
from tprd_cli.replication.section import Section, table_files, table_links
from tprd_cli.report.figures import BLUE, GREEN, GREY, ORANGE, drawing, figure_bytes, log_axis
from tprd_cli.report.formats import Cell, Estimate, ResultTable

_MODELS = {"gpr": ("GPR", BLUE), "tprd": ("TPRD", ORANGE), "robust": ("robust", GREEN)}
_CASES = {"clean": "Clean", "outliers": "5% outliers"}


def section(ratios: pd.DataFrame) -> Section:
    return Section(
        "The robust model (ours, not the paper's)",
        "Table 7's question, with the default kernel. The *oracle* is a GP fitted without the "
        "corrupted rows.",
        "![Test MSE over the oracle's](robust.png)\n\n"
        f"The numbers: {table_links('robust', 'our table')}.",
        {"robust.png": _figure(ratios), **table_files("robust", _table(ratios))},
    )


def _table(ratios: pd.DataFrame) -> ResultTable:
    rows: list[list[Cell]] = []
    for (case, data), models in ratios.groupby(["experiment", "data"], sort=False):
        oracle = None if data == "all" else models["oracle"].iloc[0]
        estimates = [Estimate(*row) for row in models[["value", "low", "high"]].to_numpy()]
        rows.append([_CASES[str(case)], data_label(data), oracle, *estimates])
    return ResultTable(
        ["Training rows", "Data set", "Oracle MSE", *(label for label, _ in _MODELS.values())],
        rows,
        "Ours, not the paper's. Test MSE over the oracle's, with the matern52-ard kernel.",
        f"Geometric means of {ratios['splits'].max()} paired splits, with 95% intervals. The "
        "oracle is a GP fitted without the corrupted rows; its MSE is a median.",
        ["", "", ".4f", ".2f", ".2f", ".2f"],
    )


def _figure(ratios: pd.DataFrame) -> bytes:
    with drawing(9, 3) as figure:
        panels = figure.subplots(1, len(_CASES), sharey=True)
        for axes, (case, title) in zip(panels, _CASES.items(), strict=True):
            axes.axhline(1, color=GREY, lw=0.8, label="oracle")
            for i, (model, (label, colour)) in enumerate(_MODELS.items()):
                rows = ratios[(ratios["experiment"] == case) & (ratios["model"] == model)]
                x, value = np.arange(len(rows)), rows["value"]
                spread = [value - rows["low"], rows["high"] - value]
                axes.errorbar(x + (i - 1) / 5, value, spread, fmt="o", color=colour, label=label)
            axes.set_xticks(x, [data_label(name) for name in rows["data"]])
            axes.set_title(title)
        log_axis(panels[0], "y", [1, 2, 5, 10, 20, 50])
        panels[0].set_ylabel("Test MSE over the oracle's")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure_bytes(figure)
