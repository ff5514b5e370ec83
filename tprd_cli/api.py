"""The Python interface: `tprd_cli.fit` and `tprd_cli.load`."""

import os
import warnings
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tprd_cli.core import fitting
from tprd_cli.core.arrays import Array
from tprd_cli.core.fitted import Fit
from tprd_cli.core.kernels import Hyperparameters
from tprd_cli.core.prediction import Prediction
from tprd_cli.core.settings import Settings
from tprd_cli.errors import InputError
from tprd_cli.io.encoding import Encoding
from tprd_cli.io.frames import as_table
from tprd_cli.io.model_files import Predictor, read_model, write_model
from tprd_cli.io.remarks import Remarks
from tprd_cli.io.table import Table
from tprd_cli.io.training import prepare


class DataWarning(UserWarning):
    """Something about the data that a command would print as a note."""


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """Anything that predicts from a table's columns: a fit, or a stream's checkpoint."""

    encoding: Encoding
    predictor: Predictor

    def predict(self, X: Any) -> Prediction:
        """One prediction for each row, in y's units; NaN where an input is missing.

        A data frame's columns are matched by name, an array's by position.
        """
        remarks = Remarks()
        prediction = self.predict_table(as_table(X), remarks)
        _warn(remarks.notes("Predicted NaN for"))
        return prediction

    def predict_table(self, table: Table, remarks: Remarks) -> Prediction:
        X, complete = self.encoding.encode(table, remarks)
        # The predictor is spared an empty array.
        prediction = self.predictor.predict(X if len(X) else np.zeros((1, X.shape[1])))
        if len(X) == len(table) > 0:
            return prediction
        parts = np.full((3, len(table)), np.nan)
        parts[:, complete] = prediction.mean, prediction.scale, prediction.curve_scale
        return replace(prediction, mean=parts[0], scale=parts[1], curve_scale=parts[2])

    def save(self, path: str | os.PathLike[str]) -> None:
        write_model(path, self.encoding, self.predictor)

    def __repr__(self) -> str:
        return f"<tprd model of {self.encoding.target!r} from {self.encoding.names}>"


@dataclass(frozen=True, repr=False, eq=False)
class FittedModel(Model):
    """`nll` and `hyperparameters` are in standardised units, the rest in y's own."""

    predictor: Fit

    @property
    def nll(self) -> float:
        return self.predictor.nll

    @property
    def hyperparameters(self) -> Hyperparameters:
        return self.predictor.hyperparameters

    @property
    def nu(self) -> float:
        return self.predictor.nu

    @property
    def iterations(self) -> int:
        return self.predictor.iterations

    @property
    def converged(self) -> bool:
        return self.predictor.converged

    @property
    def solver(self) -> str:
        return self.predictor.solver

    @property
    def noise_sd(self) -> float:
        return self.predictor.noise_sd

    @property
    def outlier_probability(self) -> Array:
        """One for each complete training row."""
        return self.predictor.outlier_probability

    @property
    def suspect(self) -> NDArray[np.bool_]:
        """The complete training rows that are more likely outliers than not."""
        return self.outlier_probability > 0.5

    def leave_one_out(self) -> Prediction:
        """Each complete training row, as predicted from the others."""
        return self.predictor.leave_one_out()

    def relevance(self) -> dict[str, float]:
        """For each input, how far shuffling it moves the mean, in standard deviations of y."""
        return dict(zip(self.encoding.names, self.predictor.relevance().tolist(), strict=True))


def fit(
    X: Any,
    y: Any,
    *,
    model: str = Settings.model,
    nu: float | Literal["auto"] = Settings.nu,
    kernel: str = Settings.kernel,
    optimizer: str = Settings.optimizer,
    solver: str = Settings.solver,
    seed: int = Settings.seed,
) -> FittedModel:
    """Fits a model; the keywords are the options of `tprd fit`.

    Args:
        X: (rows, inputs) or (rows,), an array or a data frame in any units. Text columns are
            categories and dates are time.
        y: (rows,), or the name of a column of X.

    Warns:
        DataWarning: for each column, and for the rows, that were left out.

    Raises:
        InputError: a `ValueError` whose message names what is wrong, and where.
    """
    settings = Settings(model, nu, kernel, optimizer, solver, seed)
    if y is None:
        raise InputError("y must be the target's values, or the name of a column of X.")
    training = prepare(as_table(X), y) if isinstance(y, str) else prepare(as_table(X, y))
    fitted = fitting.fit(training.X, training.y, settings, groups=training.encoding.groups)
    _warn([*training.notes, *fitted.notes])
    return FittedModel(training.encoding, fitted)


def load(path: str | os.PathLike[str]) -> Model:
    """A model written by `save` or by a command's `--save`."""
    encoding, predictor = read_model(path)
    if isinstance(predictor, Fit):
        return FittedModel(encoding, predictor)
    return Model(encoding, predictor)


def _warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=3)
