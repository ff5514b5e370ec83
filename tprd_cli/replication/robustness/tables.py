"""Our own table and figure: GPR, TPRD and the robust model against the oracle."""

import numpy as np
import pandas as pd

from tprd_cli.replication.labels import data_label
from tprd_cli.replication.robustness.claims import by_share, findings
from tprd_cli.replication.robustness.protocol import SHARE_SEEDS
from tprd_cli.replication.section import Section, table_files, table_links
from tprd_cli.report.figures import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    drawing,
    figure_bytes,
    log_axis,
)
from tprd_cli.report.formats import Cell, Estimate, ResultTable

_MODELS = {"gpr": ("GPR", BLUE), "tprd": ("TPRD", ORANGE), "robust": ("robust", GREEN)}
_WITH_AUTO = _MODELS | {"auto": ("auto", PURPLE)}
_CASES = {"clean": "Clean", "outliers": "5% outliers"}


def section(records: pd.DataFrame) -> Section:
    ratios, shares = findings(records), by_share(records)
    figures = {"robust.png": _figure(ratios), "shares.png": _shares_figure(shares)}
    return Section(
        "The robust model (ours, not the paper's)",
        "Table 7's question, with the default kernel. The *oracle* is a GP fitted without the "
        "corrupted rows.",
        "![Test MSE over the oracle's](robust.png)\n\n"
        "![Test MSE against the share of outliers](shares.png)\n\n"
        f"The numbers: {table_links('robust', 'against the oracle')}, and "
        f"{table_links('shares', 'by the share of outliers')}.",
        figures | table_files("robust", _table(ratios)) | table_files("shares", _shares(shares)),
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


def _shares(shares: pd.DataFrame) -> ResultTable:
    rows = [
        [data_label(data), _WITH_AUTO[model][0], *errors]
        for data, model, *errors in shares.reset_index().to_numpy().tolist()
    ]
    return ResultTable(
        ["Data set", "Model", *(f"{share:.0%}" for share in shares.columns.to_numpy())],
        rows,
        "Ours, not the paper's. Test MSE by the share of training targets moved by ±3 sd.",
        f"Geometric means of {len(SHARE_SEEDS)} splits. All but auto have the matern52-ard "
        "kernel. The target is standardised, so auto cannot transform it.",
        ".4f",
    )


def _shares_figure(shares: pd.DataFrame) -> bytes:
    percent, sets = 100 * shares.columns.to_numpy(), shares.groupby("data", sort=False)
    with drawing(9, 5.2) as figure:
        for axes, (data, errors) in zip(figure.subplots(2, 3, sharex=True).flat, sets, strict=True):
            for (label, colour), mse in zip(_WITH_AUTO.values(), errors.to_numpy(), strict=True):
                style = "x--" if label == "TPRD" else "o-"  # It lies on GPR.
                axes.plot(percent, mse, style, color=colour, label=label, ms=4)
            axes.set(title=data_label(data), xticks=percent, ylim=(0, None))
        figure.supxlabel("Training targets moved by ±3 sd (%)", size=9)
        figure.supylabel(f"Test MSE, geometric mean of {len(SHARE_SEEDS)} splits", size=9)
        figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure_bytes(figure)
