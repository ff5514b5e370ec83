"""The one way from a table to a scored model. The commands and the estimators call it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from tprd_cli import notes
from tprd_cli.core import fitting
from tprd_cli.core.arrays import Array, Indices, Mask
from tprd_cli.core.fit import Fit
from tprd_cli.core.kernels import Hyperparameters
from tprd_cli.core.prediction import Prediction
from tprd_cli.core.search.search import OnStep
from tprd_cli.core.settings import Settings
from tprd_cli.encoding.encoding import Encoding
from tprd_cli.encoding.model_files import Stored, read_model, write_model
from tprd_cli.encoding.remarks import Remarks
from tprd_cli.encoding.roles import Roles
from tprd_cli.encoding.training import Training, prepare
from tprd_cli.errors import InputError
from tprd_cli.evaluation.assessment import Assessment, Record, TestRows
from tprd_cli.evaluation.splits import Holdout
from tprd_cli.reading.frames import as_table
from tprd_cli.reading.table import Table
from tprd_cli.report.summary import fit_notes, fit_summary
from tprd_cli.stream.checkpoint import Checkpoint


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """Anything that predicts from a table's columns: a fit, or a stream's checkpoint."""

    encoding: Encoding
    predictor: Fit | Checkpoint

    def predict(self, X: Any) -> Prediction:
        """One prediction for each row, in y's units; NaN where an input is missing.

        A data frame's columns are matched by name, an array's by position.
        """
        with notes.as_warnings():
            remarks = Remarks()
            prediction = self.predict_table(as_table(X), remarks)
            remarks.report("Predicted NaN for")
        return prediction

    def predict_table(self, table: Table, remarks: Remarks) -> Prediction:
        X, complete = self.encoding.encode(table, remarks)
        if isinstance(self.predictor, Fit):
            remarks.beyond(self.encoding.names, self.predictor.beyond(X))
        # The predictor is spared an empty array.
        prediction = self.predictor.predict(X if len(X) else np.zeros((1, X.shape[1])))
        return prediction.take(np.where(complete, np.cumsum(complete) - 1, -1))

    def save(self, path: str | os.PathLike[str]) -> None:
        write_model(path, Stored(self.encoding, self.predictor))

    def __repr__(self) -> str:
        return f"<tprd model of {self.encoding.target!r} from {self.encoding.names}>"


@dataclass(frozen=True, repr=False, eq=False)
class FittedModel(Model):
    """`nll` and `hyperparameters` are in standardised units, the rest in y's own."""

    predictor: Fit
    assessment: Assessment

    @classmethod
    def of(cls, assessment: Assessment) -> "FittedModel":
        return cls(assessment.encoding, assessment.fit, assessment)

    @property
    def scores(self) -> Record:
        """The leave-one-out scores that `tprd fit` prints."""
        return self.assessment.scores

    def summary(self) -> str:
        """What `tprd fit` prints."""
        return fit_summary(self.assessment.record())

    @property
    def nll(self) -> float:
        return self.predictor.leader.nll

    @property
    def hyperparameters(self) -> Hyperparameters:
        return self.predictor.leader.process.hyperparameters

    @property
    def nu(self) -> float:
        return self.predictor.leader.errors.nu

    @property
    def iterations(self) -> int:
        return self.predictor.mixture.iterations

    @property
    def converged(self) -> bool:
        return self.predictor.mixture.converged

    @property
    def solver(self) -> str:
        return self.predictor.leader.problem.solver

    @property
    def noise_sd(self) -> float:
        return self.predictor.noise_sd

    @property
    def rows(self) -> Indices:
        """Where each training row stands in the caller's data, from 0; in a file, its line."""
        return self.assessment.lines.copy()

    @property
    def outlier_probability(self) -> Array:
        """One for each of `rows`."""
        return self.assessment.outlier_probability.copy()

    @property
    def suspect(self) -> Mask:
        """Which of `rows` are more likely outliers than not."""
        return self.assessment.suspect

    def leave_one_out(self) -> Prediction:
        """Each of `rows`, as predicted from the others."""
        return self.predictor.leave_one_out

    def relevance(self) -> dict[str, float]:
        """For each input, how far shuffling it moves the mean, in standard deviations of y."""
        return dict(zip(self.encoding.names, self.predictor.relevance.tolist(), strict=True))

    def save(self, path: str | os.PathLike[str]) -> None:
        write_model(path, Stored(self.encoding, self.predictor, self.assessment.lines))


def fit(
    X: Any,
    y: Any,
    *,
    inputs: str | Iterable[str] = (),
    drop: str | Iterable[str] = (),
    category: str | Iterable[str] = (),
    missing: object = (),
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
        return learn(prepare(table, replace(roles, time=time, period=period)), settings)


def learn(
    training: Training, settings: Settings, holdout: Holdout | None = None, on_step: OnStep = None
) -> FittedModel:
    """Learns from every row, or from those that `holdout` does not keep for testing."""
    X, y, lines, encoding = training.X, training.y, training.lines, training.encoding
    test, units = None, None
    if holdout:
        split = holdout.split(y, settings.seed)
        units = split.units
        test = TestRows(split.test_rows, X[split.test_rows], y[split.test_rows], units.spread)
        X, y, lines = X[split.rows], split.y, lines[split.rows]
    settings = settings.with_inputs_numbered(encoding.number_of)
    fitted = fitting.fit(
        X,
        y,
        settings,
        groups=encoding.groups,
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
