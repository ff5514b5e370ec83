"""The replication's three figures, as PNG files."""

import numpy as np
import pandas as pd

from tprd_cli.replication.labels import QUANTITIES, data_label
from tprd_cli.report.figures import BLUE, GREY, ORANGE, RED, drawing, figure_bytes, log_axis

_FARTHEST = 3.0  # A value further out than this is drawn at the edge, as an arrowhead.


def bands(cells: pd.DataFrame) -> bytes:
    """Every band is stretched to run from −1 to 1, with its median at 0."""
    panels = {
        "Tables 1–6, GPR": cells.query("table < 7 and model == 'gpr' and quantity != 'iterations'"),
        "Table 7, MSE": cells.query("table == 7"),
    }
    with drawing(9, 4.6) as figure:
        figure.suptitle("Published values (dots) against the central 95% of our splits (grey)")
        for axes, (title, panel) in zip(figure.subplots(1, 2), panels.items(), strict=True):
            labels = []
            for row, cell in enumerate(panel.to_dict("records")):
                offset = cell["published"] - cell["value"]
                x = offset / abs(cell["high" if offset > 0 else "low"] - cell["value"])
                marker = "o" if abs(x) < _FARTHEST else "<>"[x > 0]
                colour = BLUE if cell["inside"] else RED
                axes.plot(np.clip(x, -_FARTHEST, _FARTHEST), row, marker, color=colour, ms=5)
                labels.append(
                    f"{data_label(cell['data'], cell['outliers'])}, {cell['model'].upper()}"
                    if cell["table"] == 7
                    else f"Table {cell['table']}, {QUANTITIES[cell['quantity']]}"
                )
            axes.axvspan(-1, 1, color="0.9", zorder=0)
            axes.axvline(0, color="white", zorder=1)
            axes.set_yticks(range(len(labels)), labels)
            axes.set_xticks([-1, 0, 1], ["2.5%", "median", "97.5%"], fontsize=8)
            axes.set(title=title, xlim=(-2, _FARTHEST + 0.2), ylim=(len(labels), -1))
    return figure_bytes(figure)


def outliers(cells: pd.DataFrame) -> bytes:
    table = cells[cells["table"] == 7]
    names = table.loc[table["outliers"] > 0, "data"].unique()
    with drawing(9, 3) as figure:
        panels = figure.subplots(1, len(names), sharey=True)
        for axes, name in zip(panels, names, strict=True):
            for model, shift, colour in (("gpr", -0.13, BLUE), ("tprd", 0.13, ORANGE)):
                rows = table[(table["data"] == name) & (table["model"] == model)]
                x, median = np.arange(len(rows)) + shift, rows["value"]
                spread = [median - rows["low"], rows["high"] - median]
                label = f"{model.upper()}: our median and 95% band"
                axes.errorbar(x, median, spread, fmt="o", color=colour, label=label)
                label = "published" if model == "tprd" else ""
                axes.plot(x, rows["published"], "kx", label=label, zorder=3)
            axes.set_xticks([0, 1], ["clean", "5% outliers"])
            axes.set(title=data_label(name), xlim=(-0.5, 1.5))
        panels[0].set(ylabel="Test MSE", ylim=(0, None))
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure_bytes(figure)


def steps(counts: pd.DataFrame, cells: pd.DataFrame) -> bytes:
    published = cells[cells["quantity"] == "iterations"].groupby(["data", "kernel"], sort=False)
    ticks = [f"{nu:g}" if np.isfinite(nu) else "GPR" for nu in counts.columns.to_numpy()]
    with drawing(9, 2.8) as figure:
        panels = figure.subplots(1, len(published), sharey=True)
        for axes, ((data, kernel), paper) in zip(panels, published, strict=True):
            splits = counts.query("data == @data and kernel == @kernel").to_numpy()
            ours = axes.plot(splits.T, "o-", color=BLUE, ms=3, lw=1)
            theirs = axes.plot(paper.sort_values("nu")["published"].to_numpy(), "x--", color=GREY)
            axes.set_xticks(range(len(ticks)), ticks, fontsize=8)
            axes.set(title=f"{data_label(data)}, {kernel}", xlabel="ν")
        log_axis(panels[0], "y", [50, 100, 200, 500, 1000, 2000, 5000])
        panels[0].set_ylabel("Steps of gradient descent")
        labels = ["ours, one line per split", "published"]
        figure.legend([ours[0], theirs[0]], labels, loc="outside upper center", ncols=2)
    return figure_bytes(figure)
