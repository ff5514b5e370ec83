"""scikit-learn estimators, for pipelines and searches."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from tprd_cli import api, notes
from tprd_cli.core.arrays import Array
from tprd_cli.core.copies import canonical_rows
from tprd_cli.core.settings import DEFAULT_KERNEL, Settings
from tprd_cli.core.uncertainty import Uncertainty
from tprd_cli.encoding.feed import open_ended
from tprd_cli.encoding.roles import Roles
from tprd_cli.encoding.training import prepare
from tprd_cli.errors import InputError, SettingError
from tprd_cli.model import FittedModel, Model
from tprd_cli.reading.frames import as_table
from tprd_cli.reading.table import Table
from tprd_cli.report.stream import change_notes
from tprd_cli.stream.checkpoint import Checkpoint
from tprd_cli.stream.learner import Learner
from tprd_cli.stream.settings import StreamSettings

try:
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.utils import check_array, check_random_state, get_tags
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("The estimators need scikit-learn: run pip install scikit-learn.") from error


class _Regressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts with `model_`, which also has `save` and whole predictive distributions."""

    model_: Model

    def predict(self, X: Any, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The mean and, if asked, the standard deviation of a new observation, noise included."""
        X = self._checked(X)
        prediction = self.model_.predict(X)
        return (prediction.mean, prediction.sd) if return_std else prediction.mean

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, ensure_all_finite=self._finiteness)

    @property
    def _finiteness(self) -> bool | str:
        return "allow-nan" if get_tags(self).input_tags.allow_nan else True

    def _table(self, X: Array, y: Array) -> Table:
        names = getattr(self, "feature_names_in_", None)
        return as_table(X if names is None else pd.DataFrame(X, columns=names), y)


class _BatchRegressor(_Regressor):
    _model: str
    model_: FittedModel
    kernel: str | None

    def __init__(
        self,
        kernel: str = DEFAULT_KERNEL,
        *,
        optimizer: str = Settings.optimizer,
        solver: str = Settings.solver,
        seed: int = Settings.seed,
    ) -> None:
        self.kernel = kernel
        self.optimizer = optimizer
        self.solver = solver
        self.seed = seed

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Standardises X, (rows, inputs), and y, (rows,), and learns the hyperparameters.

        A row's noise variance is inversely proportional to its weight. Zero leaves it out.
        """
        settings = Settings(model=self._model, **self.get_params())
        X, y = validate_data(
            self, X, y, y_numeric=True, ensure_min_samples=2, ensure_all_finite=self._finiteness
        )
        weights = _weights(sample_weight, len(y))
        with notes.as_warnings():
            table = self._table(X, y).take(weights > 0)
            training = prepare(table, Roles(), fills_gaps=settings.fills_gaps)
            # By scikit-learn's convention, a copy of a row is the same as more weight on it.
            places = canonical_rows(training.X, training.y)[1]
            totals = np.bincount(places, weights[training.lines]).astype(float)
            uncertainty = Uncertainty.of(len(totals), totals)[places]
            self.model_ = api.learn(replace(training, uncertainty=uncertainty), settings)
        self.n_iter_, self._n_rows = self.model_.iterations, len(y)
        return self

    def predict(
        self, X: Any, return_std: bool = False, return_cov: bool = False
    ) -> Array | tuple[Array, Array]:
        """The mean and, if asked, the sd or the covariance of new observations, noise included."""
        if not return_cov:
            return super().predict(X, return_std)
        if return_std:
            raise SettingError("Choose one of return_std and return_cov.")
        X = self._checked(X)
        return self.model_.predict(X).mean, self.model_.covariance(X, noise=True)

    def sample_y(self, X: Any, n_samples: int = 1, random_state: Any = 0) -> Array:
        """(rows, n_samples): draws of new observations, noise included."""
        X, seed = self._checked(X), check_random_state(random_state).randint(2**31 - 1)
        return self.model_.sample(X, n_samples, seed=seed, noise=True).T

    @property
    def outlier_probability_(self) -> Array:
        """One for each training row; NaN for one that was left out."""
        check_is_fitted(self)
        probability = np.full(self._n_rows, np.nan)
        probability[self.model_.rows] = self.model_.outlier_probability
        return probability


def _weights(sample_weight: Any, rows: int) -> Array:
    if sample_weight is None or np.isscalar(sample_weight):
        sample_weight = np.full(rows, 1.0 if sample_weight is None else sample_weight)
    weights: Array = check_array(
        sample_weight,
        ensure_2d=False,
        dtype=float,
        ensure_non_negative=True,
        input_name="sample_weight",
    )
    if weights.shape != (rows,):
        raise InputError(
            f"sample_weight must have one value for each of {rows} rows, not {weights.shape}."
        )
    if np.count_nonzero(weights) < 2:
        raise InputError("A fit needs at least two rows whose weight is above zero.")
    return weights


class AutoRegressor(_BatchRegressor):
    """The automatic model. With a `kernel`, it keeps that and chooses the rest."""

    _model = "auto"

    def __init__(
        self, kernel: str | None = None, *, solver: str = Settings.solver, seed: int = Settings.seed
    ) -> None:
        self.kernel = kernel
        self.solver = solver
        self.seed = seed

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class GPRegressor(_BatchRegressor):
    """Gaussian process regression. The parameters are the options of `tprd fit`."""

    _model = "gpr"


class TPRegressor(_BatchRegressor):
    """Student-t process regression with dependent noise (TPRD; Tang et al. 2016)."""

    _model = "tprd"

    def __init__(
        self,
        kernel: str = DEFAULT_KERNEL,
        *,
        nu: float | str = Settings.nu,
        optimizer: str = Settings.optimizer,
        solver: str = Settings.solver,
        seed: int = Settings.seed,
    ) -> None:
        super().__init__(kernel, optimizer=optimizer, solver=solver, seed=seed)
        self.nu = nu


class RobustRegressor(_BatchRegressor):
    """A Gaussian process that discounts outliers in y."""

    _model = "robust"


class StreamingRegressor(_Regressor):
    """MPGP or KFGP. The parameters are the options of `tprd stream`.

    `learner_.score` holds the scores of each batch's prediction before it was learned, and
    `learner_.tally` counts the outliers and the changes. A change also gives a `DataWarning`.
    """

    def __init__(
        self,
        kernel: str = StreamSettings.kernel,
        *,
        model: str = StreamSettings.model,
        batch_size: int = StreamSettings.batch_size,
        particles: int = StreamSettings.particles,
        support: int = StreamSettings.support,
        gate: bool = StreamSettings.gate,
        seed: int = StreamSettings.seed,
    ) -> None:
        self.kernel = kernel
        self.model = model
        self.batch_size = batch_size
        self.particles = particles
        self.support = support
        self.gate = gate
        self.seed = seed

    def fit(self, X: Any, y: Any) -> Self:
        """Forgets all, then learns these rows in their order."""
        if hasattr(self, "learner_"):
            del self.learner_
        return self.partial_fit(X, y)

    def partial_fit(self, X: Any, y: Any) -> Self:
        """Learns more rows, in batches of at most `batch_size`."""
        is_first = not hasattr(self, "learner_")
        X, y = validate_data(self, X, y, y_numeric=True, reset=is_first)
        if is_first:
            # One row is enough to begin with.
            encoding = open_ended(self._table(X[[0, 0]], y[[0, 0]]), Roles())
            settings = StreamSettings(**self.get_params()).with_inputs_numbered(encoding.number_of)
            learner = Learner.start(settings, encoding.input_of)
        else:
            encoding, learner = self.model_.encoding, self.learner_
        self.learner_: Learner = learner.learn(X.astype(float), y.astype(float))
        self.model_ = Model(encoding, Checkpoint(self.learner_))
        with notes.as_warnings():
            notes.note(*change_notes(learner.tally, self.learner_.tally))
        return self
