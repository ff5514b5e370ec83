"""The poster's figures from our records, and their part of the results."""

from typing import Any

import pandas as pd

from tprd_cli.replication.section import Section, table_files, table_links
from tprd_cli.report.figures import BLUE, ORANGE, drawing, figure_bytes, log_axis
from tprd_cli.report.formats import ResultTable

METHODS = [(kernel, model) for model in ("KFGP", "MPGP") for kernel in ("SE", "SE+NN")]
SCORES = {"nmse": "NMSE", "mnlp": "MNLP"}
_COLOURS = {"KFGP": ORANGE, "MPGP": BLUE}
_LINES = {"SE": "-", "SE+NN": "--"}
_TICKS = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0]


def section(records: pd.DataFrame) -> Section:
    parts = {str(name): part for name, part in records.groupby("experiment")}
    files = {
        "poster-maps.png": _maps(parts["map"]),
        "poster-batches.png": _batches(parts["curve"]),
        "poster-particles.png": _particles(parts["sweep"]),
        **table_files("poster-scores", _scores(parts["final"])),
    }
    introduction = (
        "Wang and Chaib-draa (2012). The poster gives plots but no data, settings or tables, so "
        "**the data, the support, the starting θ and every setting are our own choice**: January "
        "air temperature over the oceans (COADS) and two synthetic functions, "
        f"{records['seed'].nunique()} seeds each. The filters are the poster's, without the "
        "improvements in `tprd stream`. They start from a rough *guess* at θ, or from a fit. "
        "Ratios and differences are paired, with 95% intervals."
    )
    body = [
        "![The observed field and the four methods' predictions](poster-maps.png)",
        "![NMSE and MNLP against batch](poster-batches.png)",
        "![NMSE, MNLP and time against the number of particles](poster-particles.png)",
        "The figures start from the guess; there the two KFGP curves all but coincide. "
        f"{table_links('poster-scores', 'Scores from each start')}.",
    ]
    return Section("The MPGP poster", introduction, "\n\n".join(body), files)


def _scores(final: pd.DataFrame) -> ResultTable:
    keys = ["data", "start", "kernel", "model"]
    medians = final.groupby(keys, sort=False)[list(SCORES)].median().reset_index()
    return ResultTable(
        ["Data", "Start", "Kernel", "Filter", *SCORES.values()],
        medians.sort_values(keys[:2], kind="stable").to_numpy().tolist(),
        "The poster's filters after the last batch: medians over seeds.",
        "The data and settings are ours.",
        ["", "", "", "", ".4f", ".3f"],
    )


def _maps(cells: pd.DataFrame) -> bytes:
    with drawing(10, 3.9) as figure:
        names = [f"{kernel} {model}" for kernel, model in METHODS]
        panels = figure.subplot_mosaic([["observed", *names[:2]], [".", *names[2:]]])
        low, high = cells["observed"].min(), cells["observed"].max()
        for name, axes in panels.items():
            field = cells.pivot(index="lat", columns="lon", values=name)
            image = axes.pcolormesh(
                field.columns, field.index, field, cmap="RdYlBu_r", vmin=low, vmax=high
            )
            error = ((cells[name] - cells["observed"]) ** 2).mean() ** 0.5
            title = "Observed" if name == "observed" else f"{name}: RMSE {error:.1f} °C"
            axes.set(title=title, aspect="equal", xticks=[], yticks=[], facecolor="0.85")
            axes.spines[:].set_visible(False)
        figure.colorbar(image, ax=list(panels.values()), label="°C", shrink=0.8)
        figure.suptitle("The field after 100 batches (seed 0), from 100 support points")
    return figure_bytes(figure)


def _batches(curves: pd.DataFrame) -> bytes:
    with drawing(10, 5) as figure:
        grid = figure.subplots(len(SCORES), curves["data"].nunique(), sharex="col")
        for column, (data, runs) in zip(grid.T, curves.groupby("data", sort=False), strict=True):
            medians = runs.groupby(["kernel", "model", "batch"])[list(SCORES)].median()
            for axes, (score, label) in zip(column, SCORES.items(), strict=True):
                for method in METHODS:
                    axes.plot(medians[score][method], **_style(*method))
                axes.set(ylabel=f"Median {label}")
            _log_nmse(column[0], medians["nmse"])
            column[0].set(title=str(data))
            column[1].set(xlabel="Batch")
        grid[0, 0].legend()
    return figure_bytes(figure)


def _particles(sweep: pd.DataFrame) -> bytes:
    with drawing(10, 2.9) as figure:
        panels = figure.subplots(1, 3)
        labels = SCORES | {"seconds": "CPU seconds"}
        for axes, (score, label) in zip(panels, labels.items(), strict=True):
            for kernel, runs in sweep.groupby("kernel"):
                style = _style(str(kernel), "MPGP")
                axes.plot(runs.groupby("particles")[score].median(), **style)
                marker = "." if kernel == "SE" else "x"
                axes.plot(runs["particles"], runs[score], marker, color=style["color"], alpha=0.5)
            axes.set(xlabel="Particles", ylabel=label)
        panels[-1].legend()
        figure.suptitle("Temperature: single runs (· SE, × SE+NN) and their medians")
    return figure_bytes(figure)


def _log_nmse(axes: Any, values: "pd.Series[float]") -> None:
    low, high = values.min() / 2, values.max() * 2
    log_axis(axes, "y", [tick for tick in _TICKS if low <= tick <= high])


def _style(kernel: str, model: str) -> dict[str, Any]:
    return {"color": _COLOURS[model], "linestyle": _LINES[kernel], "label": f"{kernel} {model}"}
