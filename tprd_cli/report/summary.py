"""What `tprd fit` and `tprd outliers` print."""

import math
import re
from typing import Any

from tprd_cli.io.cells import quoted
from tprd_cli.io.table import counted, listed
from tprd_cli.report.formats import Cell, Table

Record = dict[str, Any]

_LABELS = {"ln_": "ln ", "ell": "ℓ", "sigma": "σ", "mse": "MSE", "iterations": "Iterations"}


def fit_summary(record: Record) -> str:
    """For a user's table: in its own units and names."""
    parts = [_heading(record), _scores(record)]
    if record["signal"]:
        parts.append(_relevance(record))
    if rows := record["suspect_rows"]:
        lines = f"line{'s' * (len(rows) > 1)} {listed(rows, 10)}"
        advice = (
            "This model discounts suspect rows; tprd outliers lists them."
            if record["model"] == "robust"
            else "A bad row distorts this fit, and can cast suspicion on good ones.\n"
            "tprd outliers tells them apart, and --model robust discounts the bad."
        )
        parts.append(f"{counted(len(rows), 'suspect row')}: {lines}.\n{advice}\n")
    return "\n".join(parts)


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
    parts = [_heading(record), Table(["", *_labels(ours)], rows, note=note, digits=".4f").text()]
    if vectors:
        by_input = list(zip(record["inputs"], *vectors.values(), strict=True))
        parts.append(Table(["Input", *_labels(vectors)], by_input, digits=".4f").text())
    return "\n".join(parts)


def outlier_table(outliers: list[Record]) -> Table:
    header = ["row", "observed", "expected", "probability"]
    return Table(header, [[outlier[name] for name in header] for outlier in outliers])


def outlier_summary(outliers: list[Record], data: str, target: str, rows: int) -> str:
    if not outliers:
        return f"No suspect values of {quoted(target)} among the {rows:,} rows of {data}.\n"
    # Enough digits to tell the expected value from the observed one, whatever their offset.
    ratio = max(abs(o["expected"]) / (abs(o["observed"] - o["expected"]) or 1) for o in outliers)
    return Table(
        ["Line", "Observed", "Expected", "Probability"],
        outlier_table(outliers).rows,
        title=f"{counted(len(outliers), 'suspect value')} of {quoted(target)} among the "
        f"{rows:,} rows of {data}:",
        digits=["", ".12g", f".{4 + int(math.log10(max(1, ratio)))}g", ".2f"],
    ).text()


def _heading(record: Record) -> str:
    nu = f" (ν = {record['nu'] or math.inf:.6g})" if record["model"] in ("tprd", "tprk") else ""
    outcome = "Converged in" if record["converged"] else "Not converged after"
    return (
        f"{record['data']}: {quoted(record['target'])} from "
        f"{counted(len(record['inputs']), 'input')}, {counted(record['n_train'], 'training row')}\n"
        f"Model {record['model']}{nu}, kernel {record['kernel']}, {record['solver']} solver. "
        f"{outcome} {counted(record['iterations'], 'iteration')}.\n"
    )


def _scores(record: Record) -> str:
    method = counted(record["n_test"], "test row") if record["n_test"] else "Leave-one-out"
    compared = {
        "This model": record,
        "This model, but for suspect rows": record["without_suspects"],
        "Predicting the mean": record["baseline"],
    }
    rows = [
        [name, scores["rmse"], scores["median_error"], scores["coverage"]]
        for name, scores in compared.items()
        if scores
    ]
    return Table(
        [method, "RMSE", "Median error", "Inside 95% interval"],
        rows,
        note=f"Noise sd: {record['noise_sd']:.4g}. Errors and noise are in the target's units.",
        digits=["", ".4g", ".4g", ".1%"],
    ).text()


def _relevance(record: Record) -> str:
    ranked = sorted(record["relevance"].items(), key=lambda item: -item[1])
    rows = [
        [name, value, "#" * round(20 * value / ranked[0][1])]
        for name, value in ranked
        if name not in record["minor_inputs"]
    ]
    minor = list(map(quoted, record["minor_inputs"]))
    note = f"Little effect, if any: {listed(minor, 20)}." if minor else ""
    if not rows:
        return note + "\n"
    return Table(["Input", "Relevance", ""], rows, note=note, digits=".2f").text()


def _labels(values: Record) -> list[str]:
    return [re.sub("|".join(_LABELS), lambda part: _LABELS[part[0]], name) for name in values]
