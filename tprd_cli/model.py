"""A model as its user holds it: tables go in, and predictions, scores and frames come out."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from tprd_cli import notes
from tprd_cli.campaign.effects import Effects
from tprd_cli.campaign.suggestions import Campaign, sign_of
from tprd_cli.core import joint
from tprd_cli.core.arrays import Array, Indices, Mask
from tprd_cli.core.fit import Fit
from tprd_cli.core.kernels import Hyperparameters
from tprd_cli.core.prediction import Prediction
from tprd_cli.core.uncertainty import Uncertainty
from tprd_cli.encoding.encoding import Encoding
from tprd_cli.encoding.model_files import Stored, write_model
from tprd_cli.encoding.remarks import Remarks
from tprd_cli.errors import InputError, SettingError
from tprd_cli.evaluation.assessment import Assessment, Record
from tprd_cli.reading.frames import as_table
from tprd_cli.reading.table import Table
from tprd_cli.report.effect_plots import effects_figure
from tprd_cli.report.fit_plots import fit_figure
from tprd_cli.report.predictions import IndexedPrediction, with_predictions
from tprd_cli.report.summary import fit_summary
from tprd_cli.stream.checkpoint import Checkpoint

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_JOINT_ROWS = 5000
MAX_DRAWN_CELLS = 10**9


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """Anything that predicts from a table's columns: a fit, or a stream's checkpoint."""

    encoding: Encoding
    predictor: Fit | Checkpoint

    def predict(self, X: Any) -> IndexedPrediction:
        """One prediction for each row, in y's units; NaN where too much is missing.

        A data frame's columns are matched by name, an array's by position.
        """
        with notes.as_warnings():
            remarks = Remarks()
            prediction = self.predict_table(as_table(X), remarks)
            remarks.report("Predicted NaN for")
        return IndexedPrediction.of(
            prediction, X.index if isinstance(X, pd.DataFrame | pd.Series) else None
        )

    def predict_table(self, table: Table, remarks: Remarks) -> Prediction:
        X, usable = self.encoding.encode(table, remarks)
        if not len(X):  # The predictor is spared an empty array.
            prediction = self.predictor.predict(np.zeros((1, X.shape[1])))
        elif isinstance(self.predictor, Fit):
            remarks.beyond(self.encoding.names, self.predictor.beyond(X))
            uncertainty = Uncertainty.of(len(table), error=self.encoding.error_bars(table))
            prediction = self.predictor.predict(X, uncertainty[usable])
        else:
            prediction = self.predictor.predict(X)
        return prediction.take(np.where(usable, np.cumsum(usable) - 1, -1))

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
        """The scores that `tprd fit` prints, for rows or groups that are left out in turn."""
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

    def leave_one_out(self) -> IndexedPrediction:
        """Each of `rows`, as predicted from the others."""
        return IndexedPrediction.of(self.predictor.leave_one_out, pd.Index(self.rows))

    def relevance(self) -> dict[str, float]:
        """For each input, how far shuffling it moves the mean, in standard deviations of y."""
        return dict(zip(self.encoding.names, self.predictor.relevance.tolist(), strict=True))

    def plot(self, kind: Literal["fit", "effects"] = "fit") -> "Figure":
        """What `tprd fit --plot` or `tprd effects --plot` draws."""
        if kind == "effects":
            return effects_figure(Effects(self.predictor, self.encoding))
        if kind != "fit":
            raise SettingError(f'Unknown kind of plot "{kind}": choose from fit, effects.')
        return fit_figure(self.assessment)

    def covariance(self, X: Any, *, noise: bool = False) -> Array:
        """(rows, rows), of the noise-free curve, or with `noise`, of new observations."""
        with notes.as_warnings():
            rows, prediction, places = self._jointly(X)
        found = joint.covariance(self.predictor, rows, prediction, noise=noise)
        return np.pad(found, (0, 1), constant_values=np.nan)[np.ix_(places, places)]

    def sample(
        self, X: Any, count: int = 1, *, seed: int | None = None, noise: bool = False
    ) -> Array:
        """(count, rows): draws of the noise-free curve, or with `noise`, of new observations."""
        if not isinstance(count, Integral) or not 0 < count <= MAX_DRAWN_CELLS / max(len(X), 1):
            raise SettingError(f"Cannot draw {count} samples of {len(X):,} rows.")
        with notes.as_warnings():
            rows, prediction, places = self._jointly(X)
        draws = joint.sample(self.predictor, rows, prediction, count, seed, noise=noise)
        return np.pad(draws, [(0, 0), (0, 1)], constant_values=np.nan)[:, places]

    def effects(self, level: float = 0.95) -> pd.DataFrame:
        """For values of each input, the mean prediction over the training rows, with its band."""
        return Effects(self.predictor, self.encoding, level).to_frame()

    def suggest(
        self,
        *,
        maximize: bool = False,
        minimize: bool = False,
        count: int = 1,
        ranges: Mapping[str, object] | None = None,
        candidates: Any = None,
        seed: int = 0,
    ) -> pd.DataFrame:
        """The next runs, by expected improvement: their inputs, and then their predictions.

        Args:
            ranges: by input, its (low, high), one value, or some levels; by default, the data's.
            candidates: a data frame or an array of settings to pick from. A frame keeps its index.
        """
        with notes.as_warnings():
            campaign = self._campaign(sign_of(maximize, minimize), ranges, candidates, seed)
            return self._predicted(campaign.next_runs(count), candidates)

    def optimum(
        self,
        *,
        maximize: bool = False,
        minimize: bool = False,
        ranges: Mapping[str, object] | None = None,
        candidates: Any = None,
        seed: int = 0,
    ) -> pd.DataFrame:
        """The setting with the best predicted mean, as one row like those of `suggest`."""
        with notes.as_warnings():
            campaign = self._campaign(sign_of(maximize, minimize), ranges, candidates, seed)
            return self._predicted(campaign.optimum(), candidates)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_model(path, Stored(self.encoding, self.predictor, self.assessment.lines))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """What a notebook shows."""
        printer.text(self.summary())

    def _jointly(self, X: Any) -> tuple[Array, Prediction, Indices]:
        """The rows that can be predicted, their predictions, and each of X's places among them."""
        if len(table := as_table(X)) > MAX_JOINT_ROWS:
            raise InputError(
                f"X has {len(table):,} rows; a joint distribution has at most {MAX_JOINT_ROWS:,}."
            )
        prediction = self.predict_table(table, remarks := Remarks())
        remarks.report("Predicted NaN for")
        rows, usable = self.encoding.encode(table, Remarks())
        rows = self.encoding.with_new_groups_apart(table.take(usable), rows)
        if not len(rows):
            raise InputError("X has no row that can be predicted.")
        return (
            rows,
            prediction.take(np.flatnonzero(usable)),
            np.where(usable, usable.cumsum() - 1, -1),
        )

    def _campaign(
        self, sign: float, ranges: Mapping[str, object] | None, candidates: Any, seed: int
    ) -> Campaign:
        table = None if candidates is None else as_table(candidates, name="candidates")
        return Campaign(
            self.predictor, self.encoding, sign, list((ranges or {}).items()), table, seed
        )

    def _predicted(self, runs: Table, candidates: Any) -> pd.DataFrame:
        frame = with_predictions(runs.frame, self.predict_table(runs, Remarks()))
        is_frame = isinstance(candidates, pd.DataFrame)
        return frame.set_axis(candidates.index[runs.lines]) if is_frame else frame
