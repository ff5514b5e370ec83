"""The picture of a fit: its curve for one input, or four diagnostic panels."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tprd_cli.core.arrays import Array
from tprd_cli.evaluation.assessment import Assessment
from tprd_cli.report.figures import BLUE, GREY, RED, drawing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_POINTS = 5000
_MOST_LABELS = 12


def fit_figure(assessment: Assessment) -> "Figure":
    """The panels show the test rows if there are any, and otherwise each row left out in turn."""
    encoding, test = assessment.encoding, assessment.test
    inputs, target = encoding.inputs, _short(encoding.target)
    suspect, lines = assessment.suspect, assessment.lines
    if len(inputs) == 1 and inputs[0].kind != "category":
        with drawing(7, 4.2) as figure:
            _curve(figure.subplots(), assessment)
        return figure

    observed, prediction = assessment.observed, assessment.prediction
    if test:
        suspect, lines = np.zeros(len(observed), dtype=bool), np.zeros(len(observed), dtype=int)
    with drawing(8.5, 7) as figure:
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
    return figure


def _curve(axes: Any, assessment: Assessment) -> None:
    fit, encoding = assessment.fit, assessment.encoding
    column, x = encoding.inputs[0], fit.X[fit.places, 0]
    margin = 0.03 * np.ptp(x)
    grid = np.linspace(x.min() - margin, x.max() + margin, 600)
    curve = fit.predict(grid[:, None])
    band = curve.interval(0.95)
    axes.fill_between(grid, *band, color=BLUE, alpha=0.15, lw=0, label="95% interval")
    axes.plot(grid, curve.mean, color=BLUE, label="Predicted mean", zorder=3)
    _points(axes, x, assessment.y, assessment.suspect, assessment.lines, colour="black")
    if column.kind == "date":
        axes.xaxis_date()  # Matplotlib, too, counts days from 1970.
        axes.figure.autofmt_xdate()
    axes.set(xlabel=_short(column.name), ylabel=_short(encoding.target))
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
    axes.set_yticks(range(len(names)), [_short(name, 24) for name in names])
    axes.set(xlabel="Effect of shuffling it, in target sd", title="Relevance of each input")


def _short(name: str, width: int = 40) -> str:
    return name if len(name) <= width else name[: width - 1] + "…"
