"""The picture of the inputs' effects: a panel for each, and one for the strongest interaction."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from tprd_cli.campaign.effects import MOST_CURVES, Effect, Effects, Interaction
from tprd_cli.campaign.factors import Factor
from tprd_cli.core.arrays import Array
from tprd_cli.core.transforms import Identity
from tprd_cli.report.figures import BLUE, GREY, drawing, log_axis, short

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_PANELS, MOST_TICKS, MOST_MARKS = 15, 15, 200


def effects_figure(effects: Effects) -> "Figure":
    """The strongest effects come first, and all share one scale."""
    curves = sorted(effects.curves, key=lambda curve: -np.ptp(curve.mean))[:MOST_PANELS]
    pair, target = effects.strongest_pair, short(effects.encoding.target)
    panels = len(curves) + bool(pair)
    columns = math.ceil(math.sqrt(panels)) if panels > 3 else panels
    rows = math.ceil(panels / columns)
    with drawing(max(3.3 * columns, 6), max(2.8 * rows + 0.3, 3.5)) as figure:
        figure.suptitle(f"Mean {target} over the table's rows, with {100 * effects.level:g}% bands")
        for place, curve in enumerate(curves):
            axes = figure.add_subplot(
                rows, columns, place + 1, sharey=figure.axes[0] if place else None
            )
            _effect(axes, curve)
            axes.set_ylabel("" if place % columns else target)
        if pair:
            _interaction(
                figure.add_subplot(rows, columns, panels), effects.interaction(*pair[:2]), target
            )
    return figure


def _effect(axes: Any, effect: Effect) -> None:
    factor, values, mean, lower, upper = effect
    if factor.column.has_labels or len(values) <= 2:
        axes.errorbar(values, mean, [mean - lower, upper - mean], fmt="o", color=BLUE, ms=4)
        axes.margins(x=0.5 / len(values))
    else:
        axes.fill_between(values, lower, upper, color=BLUE, alpha=0.15, lw=0)
        axes.plot(values, mean, color=BLUE)
        marks = factor.seen[:: len(factor.seen) // MOST_MARKS + 1]  # Where there are rows.
        axes.plot(
            marks,
            0 * marks + 0.02,
            "|",
            color=GREY,
            alpha=0.6,
            transform=axes.get_xaxis_transform(),
        )
    label_axis(axes, "x", factor, values)


def _interaction(axes: Any, interaction: Interaction, target: str) -> None:
    (first, second), (across, by), means = interaction
    if len(second.seen) > MOST_CURVES and not second.column.has_labels:
        axes.figure.colorbar(axes.contourf(across, by, means, 10), label=target)
        step = len(first.values) // MOST_MARKS + 1
        axes.plot(
            first.values[::step],
            second.values[::step],
            ".",
            color="white",
            mec="black",
            mew=0.3,
            ms=5,
        )
        label_axis(axes, "y", second, by)
    else:
        for label, mean in zip(second.cells(by), means, strict=True):
            axes.plot(across, mean, "o-" if first.column.has_labels else "-", ms=4)
            axes.lines[-1].set_label(f" {short(str(label), 20)}")  # A leading _ would hide it.
        axes.legend(title=short(second.column.name, 20), fontsize=8)
        axes.set_ylabel(target)
    label_axis(axes, "x", first, across)
    axes.set_title("Strongest interaction")


def label_axis(axes: Any, which: str, factor: Factor, values: Array) -> None:
    axis = getattr(axes, f"{which}axis")
    axis.set_label_text(short(factor.column.name))
    if factor.column.has_labels:
        ticks = values[:: len(values) // MOST_TICKS + 1]
        labels = [short(label, 14) for label in factor.cells(ticks)]
        axis.set_ticks(ticks, labels, rotation=90 * (len(labels) * max(map(len, labels)) > 32))
    elif factor.column.kind == "date":
        axis.axis_date()  # Matplotlib, too, counts days from 1970.
    elif len(values) <= 2:
        axis.set_ticks(values)
    elif not isinstance(factor.transform, Identity) and 0 < 100 * values[0] <= values[-1]:
        low, high = math.ceil(math.log10(values[0])), math.floor(math.log10(values[-1]))
        log_axis(
            axes, which, [10.0**power for power in range(low, high + 1, (high - low) // 6 + 1)]
        )
