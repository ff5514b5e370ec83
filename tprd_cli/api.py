"""The one way from a table to a scored model. The commands and the estimators call it."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal

from tprd_cli import notes
from tprd_cli.core import fitting
from tprd_cli.core.fit import Fit
from tprd_cli.core.holding_out import inseparable
from tprd_cli.core.search.search import OnStep
from tprd_cli.core.settings import Settings
from tprd_cli.encoding.model_files import read_model
from tprd_cli.encoding.roles import Roles
from tprd_cli.encoding.training import Training, prepare
from tprd_cli.errors import InputError
from tprd_cli.evaluation.assessment import Assessment, TestRows
from tprd_cli.evaluation.splits import Holdout
from tprd_cli.model import FittedModel, Model
from tprd_cli.reading.frames import as_table
from tprd_cli.report.summary import fit_notes


def fit(
    X: Any,
    y: Any,
    *,
    inputs: str | Iterable[str] = (),
    drop: str | Iterable[str] = (),
    category: str | Iterable[str] = (),
    missing: object = (),
    group: str | None = None,
    error: str | None = None,
    time: str | None = None,
    period: str | float | None = None,
    model: str | None = None,
    nu: float | Literal["auto"] | None = None,
    kernel: str | None = None,
    optimizer: str | None = None,
    solver: str = Settings.solver,
    seed: int = Settings.seed,
) -> FittedModel:
    """Fits a model; the keywords are the options of `tprd fit`.

    The model is `auto`, unless the call names a `kernel`, `nu` or `optimizer`: then it is `tprd`.

    Args:
        X: (rows, inputs) or (rows,), an array or a data frame in any units. Text columns are
            categories and dates are time.
        y: (rows,), or the name of a column of X.
        inputs, drop, category: the name of a column of X, or several.
        missing: a value that marks a gap, like -999, or several.
        group: the column that names subjects, batches or sites.
        error: the column of y's error bars, as standard deviations.
        time, period: the column that is time, if it is no date; a season's length, like "7d".

    Warns:
        DataWarning: for each column, and for the rows, that were left out.

    Raises:
        InputError: a `ValueError` whose message names what is wrong, and where.
    """
    settings = Settings.chosen(
        model=model, nu=nu, kernel=kernel, optimizer=optimizer, solver=solver, seed=seed
    )
    if y is None:
        raise InputError("y must be the target's values, or the name of a column of X.")
    with notes.as_warnings():
        table, target = (as_table(X), y) if isinstance(y, str) else (as_table(X, y), None)
        roles = Roles.of(target, inputs=inputs, drop=drop, category=category, missing=missing)
        roles = replace(roles, group=group, error=error, time=time, period=period)
        return learn(prepare(table, roles, fills_gaps=settings.fills_gaps), settings)


def learn(
    training: Training, settings: Settings, holdout: Holdout | None = None, on_step: OnStep = None
) -> FittedModel:
    """Learns from every row, or from those that `holdout` does not keep for testing."""
    X, y, lines, encoding = training.X, training.y, training.lines, training.encoding
    test, units, uncertainty = None, None, training.uncertainty
    if holdout:
        split = holdout.split(
            y, settings.seed, inseparable(X, encoding.input_of, encoding.is_grouped)
        )
        units, rows = split.units, split.test_rows
        test = TestRows(rows, X[rows], y[rows], uncertainty and uncertainty[rows], units.spread)
        uncertainty = uncertainty and uncertainty[split.rows]
        X, y, lines = X[split.rows], split.y, lines[split.rows]
    settings = settings.with_inputs_numbered(encoding.number_of)
    fitted = fitting.fit(
        X,
        y,
        settings,
        uncertainty=uncertainty,
        input_of=encoding.input_of,
        is_grouped=encoding.is_grouped,
        target=units,
        timeline=training.timeline,
        on_step=on_step,
    )
    notes.note(*fit_notes(fitted))
    return FittedModel.of(Assessment(fitted, encoding, training.source, lines, test))


def load(path: str | os.PathLike[str]) -> Model:
    """A model written by `save` or by a command's `--save`."""
    encoding, predictor, lines = read_model(path)
    if isinstance(predictor, Fit) and lines is not None:
        return FittedModel.of(Assessment(predictor, encoding, str(path), lines))
    return Model(encoding, predictor)


def load_fit(path: str | os.PathLike[str]) -> FittedModel:
    """For a job that needs the training rows."""
    if not isinstance(model := load(path), FittedModel):
        raise InputError(f"{path} is a stream's checkpoint; this needs a model from tprd fit.")
    return model
