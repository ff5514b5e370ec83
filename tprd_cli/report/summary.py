"""What `tprd fit` and `tprd outliers` print."""

import math
import re
from collections.abc import Iterator
from textwrap import fill
from typing import Any

from tprd_cli.core.fit import Fit
from tprd_cli.core.problem import MAX_EXACT_ROWS
from tprd_cli.report.choices import choice_sentences
from tprd_cli.report.formats import Cell, ResultTable
from tprd_cli.wording import counted, listed, quoted

Record = dict[str, Any]

_LABELS = {"ln_": "ln ", "ell": "ℓ", "sigma": "σ", "mse": "MSE", "iterations": "Iterations"}
# What is left out at a time: the scores' heading, and the name of the scores of single rows.
_METHODS = {
    "rows": ("Leave-one-out", ""),
    "replicates": ("Leave-one-out, with its replicates", "For another replicate"),
    "groups": ("Leave-one-group-out", "Within a known group"),
}


def fit_notes(fit: Fit) -> Iterator[str]:
    settings, leader, rows = fit.settings, fit.leader, len(fit.y)
    if copies := len(fit.places) - rows:
        are = (
            "row is an exact copy of another" if copies == 1 else "rows are exact copies of others"
        )
        yield f"{copies:,} {are}; copies count once, as they say nothing of the noise."
    if not leader.problem.is_exact:
        can_be_exact = settings.solver == "auto" and rows <= MAX_EXACT_ROWS
        override = "; --solver exact overrides it" * can_be_exact
        predictor = leader.problem.predictor
        yield f"Used the approximate solver on {rows:,} rows, with {predictor}{override}."
    if settings.has_nu and settings.nu == "auto" and math.isinf(leader.errors.nu):
        reason = ", as always with a free amplitude" * leader.problem.has_free_scale
        yield f"The likeliest nu is infinite{reason}: the model is GPR."
    if fit.is_constant:
        yield f"The target is constant, so every prediction is {leader.target.centre:g}."
    elif not fit.has_signal and fit.has_enough_rows:
        yield "No signal: the model explains the target no better than it might by chance."
    elif not fit.has_signal:
        yield f"Too few rows to tell: among {rows:,}, chance could explain the target as well."


def fit_summary(record: Record) -> str:
    """For a user's table: in its own units and names."""
    parts = [_heading(record)]
    if sentences := [*choice_sentences(record), *_suspects(record)]:
        parts.append(
            "".join(
                fill(s, 100, initial_indent="- ", subsequent_indent="  ") + "\n" for s in sentences
            )
        )
    parts.append(_scores(record))
    if record["signal"]:
        parts.append(_relevance(record))
    return "\n".join(parts)


def _suspects(record: Record) -> Iterator[str]:
    if not (rows := record["suspect_rows"]):
        return
    lines = f"Lines {listed(rows, 10)}" if rows[1:] else f"Line {rows[0]}"
    if record["model"] in ("auto", "robust"):
        fate = "were discounted as outliers" if rows[1:] else "was discounted as an outlier"
        yield f"{lines} {fate}; tprd outliers shows what was expected there."
    else:
        seem = (
            "seem to be outliers, which distort"
            if rows[1:]
            else "seems to be an outlier, which distorts"
        )
        yield f"{lines} {seem} this fit; --model auto would resist that."


def paper_summary(record: Record) -> str:
    """The paper's row, in standardised units, above any that the paper prints."""
    ours = {**record["hyperparameters"], "mse": record["mse"], "iterations": record["iterations"]}
    vectors = {name: ours.pop(name) for name in list(ours) if isinstance(ours[name], list)}
    rows: list[list[Cell]] = [[f"This run (seed {record['seed']})", *ours.values()]]
    rows += [
        [f"Published, Table {number}", *map(published.get, ours)]
        for number, published in record["published"].items()
    ]
    note = f"Standardised units; the MSE is over {counted(record['n_test'], 'test row')}."
    if record["published"]:
        note += " The paper used another split, and counts iterations of --optimizer gd."
    parts = [
        _heading(record),
        ResultTable(["", *_labels(ours)], rows, note=note, digits=".4f").text(),
    ]
    if vectors:
        by_input = list(zip(record["inputs"], *vectors.values(), strict=True))
        parts.append(ResultTable(["Input", *_labels(vectors)], by_input, digits=".4f").text())
    return "\n".join(parts)


def outlier_table(outliers: list[Record]) -> ResultTable:
    header = ["row", "observed", "expected", "probability"]
    return ResultTable(header, [[outlier[name] for name in header] for outlier in outliers])


def outlier_summary(outliers: list[Record], data: str, target: str, rows: int) -> str:
    if not outliers:
        return f"No suspect values of {quoted(target)} among the {rows:,} rows of {data}.\n"
    # Enough digits to tell the expected value from the observed one, whatever their offset.
    ratio = max(abs(o["expected"]) / (abs(o["observed"] - o["expected"]) or 1) for o in outliers)
    return ResultTable(
        ["Line", "Observed", "Expected", "Probability"],
        outlier_table(outliers).rows,
        title=f"{counted(len(outliers), 'suspect value')} of {quoted(target)} among the "
        f"{rows:,} rows of {data}:",
        digits=["", ".12g", f".{4 + int(math.log10(max(1, ratio)))}g", ".2f"],
    ).text()


def _heading(record: Record) -> str:
    nu = f" (ν = {record['nu'] or math.inf:.6g})" if record["model"] in ("tprd", "tprk") else ""
    outcome = "Converged in" if record["converged"] else "Not converged after"
    kernel = f"kernel {record['kernel']}"
    if record["model"] == "auto":
        kernel = counted(len(record["choices"].get("candidates", [None])), "candidate")
    return (
        f"{record['data']}: {quoted(record['target'])} from "
        f"{counted(len(record['inputs']), 'input')}, {counted(record['n_train'], 'training row')}\n"
        f"Model {record['model']}{nu}, {kernel}, {record['solver']} solver. "
        f"{outcome} {counted(record['iterations'], 'iteration')}.\n"
    )


def _scores(record: Record) -> str:
    method, one_row = _METHODS[record["left_out"]]
    method = counted(record["n_test"], "test row") if record["n_test"] else method
    noise_sd, new_values = record["noise_sd"] or math.inf, record["new_values"][:3]
    compared = {
        "This model": record,
        "This model, but for suspect rows": record["without_suspects"],
        one_row: record["each_row"],
        **{f"For a new value of {quoted(each['input'])}": each for each in new_values},
        "Predicting the mean": record["baseline"],
    }
    note = f"Noise sd: {noise_sd:.4g}. Errors and noise are in the target's units."
    if new_values and not record["group"]:
        name = quoted(new_values[0]["input"])
        note += f" If {name} stands for subjects or sites, make it the --group."
    if not (forecast := record["forecast"]):
        return _score_table(method, compared, note)
    naive = f"Repeating the last {'season' if forecast['naive']['season'] else 'value'}"
    forecasts = {"This model": forecast, naive: forecast["naive"]}
    heading = f"Forecast of the last {counted(forecast['rows'], 'row')}"
    return _score_table(method, compared) + "\n" + _score_table(heading, forecasts, note)


def _score_table(method: str, compared: dict[str, Record | None], note: str = "") -> str:
    rows = [
        [name, scores["rmse"], scores["median_error"], scores["coverage"]]
        for name, scores in compared.items()
        if scores
    ]
    header = [method, "RMSE", "Median error", "Inside 95% interval"]
    return ResultTable(header, rows, note=note, digits=["", ".4g", ".4g", ".1%"]).text()


def _relevance(record: Record) -> str:
    ranked = sorted(record["relevance"].items(), key=lambda item: -item[1])
    rows = [
        [name, record["length_scales"].get(name), value, "#" * round(20 * value / ranked[0][1])]
        for name, value in ranked
        if name not in record["minor_inputs"]
    ]
    minor = list(map(quoted, record["minor_inputs"]))
    verdict = "Little effect, if any" if record["enough_rows"] else "Too few rows to tell"
    note = f"{verdict}: {listed(minor, 20)}." if minor else ""
    if not rows:
        return note + "\n"
    header = ["Input", "Length-scale", "Relevance", ""]
    return ResultTable(header, rows, note=note, digits=["", ".3g", ".2f", ""]).text()


def _labels(values: Record) -> list[str]:
    return [re.sub("|".join(_LABELS), lambda part: _LABELS[part[0]], name) for name in values]
