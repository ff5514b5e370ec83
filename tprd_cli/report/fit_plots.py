"""The picture of a fit: its curve for one input, or four diagnostic panels."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tprd_cli.campaign.factors import Factor, factors_of
from tprd_cli.core.arrays import Array
from tprd_cli.core.fit import Fit
from tprd_cli.core.periods import spacing
from tprd_cli.core.prediction import Prediction
from tprd_cli.core.timeline import is_regular
from tprd_cli.evaluation.assessment import Assessment
from tprd_cli.report.effect_plots import label_axis
from tprd_cli.report.figures import BLUE, COLOURS, GREY, RED, drawing, short

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_POINTS = 5000
_MOST_LABELS = 12
_AHEAD = 0.15  # of a series' length


def fit_figure(assessment: Assessment) -> "Figure":
    """The panels show the test rows if there are any, and otherwise each row left out in turn."""
    inputs = assessment.encoding.inputs
    if sorted(column.has_labels for column in assessment.encoding.factors) == [False, True]:
        number, category = sorted(
            factors_of(assessment.fit, assessment.encoding), key=lambda each: each.column.has_labels
        )
        if len(category.seen) <= len(COLOURS):
            with drawing(7, 4.2) as figure:
                _family(figure.subplots(), assessment, number, category)
            return figure
    if assessment.fit.timeline and len(inputs) > 1:
        with drawing(8.5, 10) as figure:
            grid = figure.add_gridspec(2, height_ratios=[3, 7])
            top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
            _history(top.subplots(), assessment, assessment.fit.timeline.column)
            _panels(bottom, assessment)
        return figure
    if len(inputs) == 1 and inputs[0].kind != "category":
        with drawing(7, 4.2) as figure:
            _curve(figure.subplots(), assessment)
        return figure

    with drawing(8.5, 7) as figure:
        _panels(figure, assessment)
    return figure


def _panels(figure: Any, assessment: Assessment) -> None:
    encoding, test, target = (
        assessment.encoding,
        assessment.test,
        short(assessment.encoding.target),
    )
    observed, prediction = assessment.observed, assessment.prediction
    suspect, lines = assessment.suspect, assessment.lines
    if test:
        suspect, lines = np.zeros(len(observed), dtype=bool), test.rows
    (agreement, residuals), (calibration, relevance) = figure.subplots(2, 2)
    _points(agreement, observed, prediction.mean, suspect, lines)
    agreement.plot(*[[prediction.mean.min(), prediction.mean.max()]] * 2, color=GREY, lw=1)
    agreement.set(xlabel=f"Observed {target}", ylabel="Predicted")
    agreement.set_title("Test rows" if test else "Each row, predicted from the others")
    if suspect.any():
        agreement.legend(frameon=True)

    errors = (observed - prediction.mean) / prediction.sd
    _points(residuals, prediction.mean, errors, suspect, lines)
    residuals.axhspan(-1.96, 1.96, color=BLUE, alpha=0.1, lw=0)
    residuals.set(xlabel=f"Predicted {target}", ylabel="Error in standard deviations")
    residuals.set_title("Residuals")

    _calibration(calibration, prediction.cdf(observed))
    _relevance(relevance, dict(zip(encoding.names, assessment.fit.relevance, strict=True)))


def _curve(axes: Any, assessment: Assessment) -> None:
    fit = assessment.fit
    grid = _grid(axes, fit, np.unique(fit.X))
    _band(axes, assessment, 0, grid, fit.predict(grid[:, None]))


def _family(axes: Any, assessment: Assessment, number: Factor, category: Factor) -> None:
    """A curve for each level; where there are groups, a new group's."""
    fit, encoding = assessment.fit, assessment.encoding
    grid, x, levels = (
        _grid(axes, fit, number.seen),
        number.values[fit.places],
        category.values[fit.places],
    )
    for level, label, colour in zip(
        category.seen, category.cells(category.seen), COLOURS, strict=False
    ):
        values = [np.full(len(grid), level) if c.has_labels else grid for c in encoding.factors]
        curve = fit.predict(encoding.expand_factors(np.column_stack(values)))
        axes.fill_between(grid, *curve.interval(0.95), color=colour, alpha=0.12, lw=0)
        # Matplotlib hides a label that starts with an underscore.
        axes.plot(grid, curve.mean, color=colour, lw=1.2, label=f" {short(label, 24)}", zorder=3)
        own = np.flatnonzero((levels == level) & ~assessment.suspect)
        own = own[:: len(levels) // _MOST_POINTS + 1]
        axes.scatter(x[own], assessment.y[own], s=12, color=colour, alpha=0.7, lw=0)
    suspect = assessment.suspect & np.isfinite(x)
    _points(axes, x[suspect], assessment.y[suspect], suspect[suspect], assessment.lines[suspect])
    label_axis(axes, "x", number, grid)
    axes.set(ylabel=short(encoding.target), title="Predicted means, with 95% intervals")
    axes.legend(title=short(category.column.name), frameon=True)


def _grid(axes: Any, fit: Fit, levels: Array) -> Array:
    """Where to draw a curve. A series goes on into the future, behind a dotted line."""
    low, high, span = levels[0], levels[-1], np.ptp(levels)
    is_series = bool(fit.timeline or fit.seasons)
    if not is_series:  # Evenly in the values, and evenly in their ranks, for those that crowd.
        shares = np.linspace(0, 1, 300)
        return np.union1d(low + span * shares, np.quantile(levels, shares))
    end = high + _AHEAD * span
    grid = np.linspace(low, end, int(np.clip(24 * _cycles(fit), 600, 4 * _MOST_POINTS)))
    if fit.seasons and is_regular(levels) and len(levels) <= len(grid):
        # Even steps go on as they are, since they say nothing of a season between them.
        grid = np.append(levels, np.arange(high, end, spacing(levels))[1:])
    axes.axvline(high, color=GREY, lw=0.8, ls=":")
    return grid


def _cycles(fit: Fit) -> float:
    """How often the shortest season repeats."""
    return max((float(np.ptp(fit.X[:, j])) / period for j, period in fit.seasons), default=1.0)


def _history(axes: Any, assessment: Assessment, column: int) -> None:
    """Each row against time, with its prediction from the others."""
    fit = assessment.fit
    times = fit.X[fit.places, column]
    series = fit.series if len(np.unique(times)) < len(times) else np.zeros(len(times), np.intp)
    rows = np.lexsort([times, series])[:: len(times) // _MOST_POINTS + 1]
    # A NaN breaks the line between series that stand side by side.
    starts = np.flatnonzero(np.diff(series[rows])) + 1
    x, rows = np.insert(times[rows], starts, np.nan), np.insert(rows, starts, 0)
    _band(axes, assessment, column, x, fit.leave_one_out.take(rows))


def _band(axes: Any, assessment: Assessment, column: int, x: Array, curve: Prediction) -> None:
    fit, encoding = assessment.fit, assessment.encoding
    axes.fill_between(x, *curve.interval(0.95), color=BLUE, alpha=0.15, lw=0, label="95% interval")
    width = min(1.2, 60 / _cycles(fit))  # Many cycles would merge into a block, and hide the rows.
    axes.plot(x, curve.mean, color=BLUE, lw=width, label="Predicted mean", zorder=3)
    rows = fit.X[fit.places, column], assessment.y, assessment.suspect, assessment.lines
    _points(axes, *rows, colour="black")
    shown = encoding.inputs[fit.input_of[column]]
    if shown.kind == "date":
        axes.xaxis_date()  # Matplotlib, too, counts days from 1970.
    axes.set(xlabel=short(shown.name), ylabel=short(encoding.target))
    axes.legend(frameon=True)


def _points(
    axes: Any, x: Array, y: Array, suspect: NDArray[np.bool_], lines: Any, colour: str = BLUE
) -> None:
    ordinary, marked = np.flatnonzero(~suspect), np.flatnonzero(suspect)
    shown = np.random.default_rng(0).permutation(ordinary)[:_MOST_POINTS]
    axes.scatter(x[shown], y[shown], s=9, color=colour, alpha=0.5, lw=0)
    if len(marked):
        label = "Suspect, with its line" if len(marked) <= _MOST_LABELS else "Suspect"
        many = len(marked) > _MOST_POINTS
        axes.scatter(x[marked], y[marked], 24, RED, marker="x", label=label, rasterized=many)
    for i in marked if len(marked) <= _MOST_LABELS else ():
        axes.annotate(
            str(lines[i]), (x[i], y[i]), (4, 2), textcoords="offset points", color=RED, size=7
        )


def _calibration(axes: Any, probability: Array) -> None:
    levels = np.linspace(0, 1, 101)
    inside = np.searchsorted(np.sort(np.abs(2 * probability - 1)), levels, side="right")
    axes.plot([0, 100], [0, 100], color=GREY, lw=1)
    axes.plot(100 * levels, 100 * inside / len(probability), color=BLUE)
    axes.set(xlabel="Interval's level (%)", ylabel="Rows inside it (%)", title="Calibration")


def _relevance(axes: Any, relevance: dict[str, float]) -> None:
    names = sorted(relevance, key=relevance.__getitem__)[-15:]
    axes.barh(range(len(names)), [relevance[name] for name in names], color=BLUE)
    axes.set_yticks(range(len(names)), [short(name, 24) for name in names])
    axes.set(xlabel="Effect of shuffling it, in target sd", title="Relevance of each input")
