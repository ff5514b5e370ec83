"""What `tprd effects` and `tprd suggest` print."""

from textwrap import fill

import numpy as np

from tprd_cli.campaign.effects import Effects
from tprd_cli.core.prediction import Prediction
from tprd_cli.encoding.encoding import Encoding
from tprd_cli.evaluation.choices import length_scales
from tprd_cli.reading.cells import as_text
from tprd_cli.reading.table import Table
from tprd_cli.report.formats import Cell, ResultTable
from tprd_cli.wording import quoted

SHOWN_VALUES = 5  # of a number


def effects_summary(effects: Effects) -> str:
    """The strongest effects come first."""
    rows: list[list[Cell]] = []
    scales, spread = length_scales(effects.fit, effects.encoding.names), effects.fit.spread
    for factor, values, *band in sorted(effects.curves, key=lambda curve: -np.ptp(curve.mean)):
        count = len(values) if factor.column.has_labels else min(len(values), SHOWN_VALUES)
        places = np.linspace(0, len(values) - 1, count).round().astype(int)
        digits = 4 + int(np.log10(max(np.abs(values).max() / (np.ptp(values) or 1), 1)))
        for place, cell in zip(places, factor.cells(values[places]).tolist(), strict=True):
            name = factor.column.name if place == 0 else ""
            shown = f"{cell:.{digits}g}" if isinstance(cell, float) else as_text(cell)
            rows.append(
                [
                    name,
                    shown.removesuffix(" 00:00:00"),
                    *(each[place] for each in band),
                    scales.get(name),
                ]
            )
    # Enough digits to show the effects, whatever the target's offset.
    digits = 4 + int(np.log10(max(np.abs(effects.fit.y).min() / spread / 10, 1)))
    target = quoted(effects.encoding.target)
    table = ResultTable(
        ["Input", "Value", "Mean", "Lower", "Upper", "Length-scale"],
        rows,
        title=f"Mean {target} over the table's rows, with one input set to each value, and its "
        f"{100 * effects.level:g}% band:",
        digits=["", "", *[f".{digits}g"] * 3, ".3g"],
    )
    return table.text() + _interaction(effects)


def _interaction(effects: Effects) -> str:
    if not effects.factors[1:]:
        return ""
    if not (pair := effects.strongest_pair):
        return "\nNo two inputs interact notably.\n"
    first, second = (quoted(factor.column.name) for factor in pair[:2])
    sentence = (
        f"The strongest interaction is of {first} and {second}: together they depart from their "
        f"separate effects by about {pair[2]:.3g}."
    )
    return f"\n{fill(sentence, 100)}\n"


def optimum_sentence(
    setting: Table, encoding: Encoding, prediction: Prediction, level: float
) -> str:
    cells = setting.frame.iloc[:, encoding.locate(setting)].map(as_text).iloc[0]
    named = zip(encoding.factors, cells, strict=True)
    pairs = ", ".join(f"{quoted(column.name)} = {quoted(cell)[1:-1]}" for column, cell in named)
    mean, lower, upper = (float(each[0]) for each in (prediction.mean, *prediction.interval(level)))
    digits = 4 + int(np.log10(np.clip(abs(mean) / (upper - lower or 1) / 10, 1, 1e8)))
    return (
        f"The predicted best setting is {pairs}, with a mean {quoted(encoding.target)} of "
        f"{mean:.{digits}g}; a run there has a {100 * level:g}% interval of {lower:.{digits}g} to "
        f"{upper:.{digits}g}."
    )
