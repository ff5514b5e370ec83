"""scikit-learn estimators, for pipelines and searches."""

from typing import Any, Self

import pandas as pd

from tprd_cli import api, notes
from tprd_cli.core.arrays import Array
from tprd_cli.core.settings import DEFAULT_KERNEL, Settings
from tprd_cli.encoding.feed import open_ended
from tprd_cli.encoding.roles import Roles
from tprd_cli.encoding.training import prepare
from tprd_cli.reading.frames import as_table
from tprd_cli.reading.table import Table
from tprd_cli.report.stream import change_notes
from tprd_cli.stream.checkpoint import Checkpoint
from tprd_cli.stream.learner import Learner
from tprd_cli.stream.settings import StreamSettings

try:
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("The estimators need scikit-learn: run pip install scikit-learn.") from error


class _Regressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts with `model_`, which also has `save` and whole predictive distributions."""

    model_: api.Model

    def predict(self, X: Any, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The mean and, if asked, the standard deviation of a new observation, noise included."""
        check_is_fitted(self)
        prediction = self.model_.predict(validate_data(self, X, reset=False))
        return (prediction.mean, prediction.sd) if return_std else prediction.mean

    def _table(self, X: Array, y: Array) -> Table:
        names = getattr(self, "feature_names_in_", None)
        return as_table(X if names is None else pd.DataFrame(X, columns=names), y)


class _BatchRegressor(_Regressor):
    _model: str
    model_: api.FittedModel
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

    def fit(self, X: Any, y: Any) -> Self:
        """Standardises X, (rows, inputs), and y, (rows,), and learns the hyperparameters."""
        settings = Settings(model=self._model, **self.get_params())
        X, y = validate_data(self, X, y, y_numeric=True, ensure_min_samples=2)
        with notes.as_warnings():
            self.model_ = api.learn(prepare(self._table(X, y), Roles()), settings)
        self.n_iter_ = self.model_.iterations
        return self

    @property
    def outlier_probability_(self) -> Array:
        """One for each training row."""
        check_is_fitted(self)
        return self.model_.outlier_probability


class AutoRegressor(_BatchRegressor):
    """The automatic model. With a `kernel`, it keeps that and chooses the rest."""

    _model = "auto"

    def __init__(
        self, kernel: str | None = None, *, solver: str = Settings.solver, seed: int = Settings.seed
    ) -> None:
        self.kernel = kernel
        self.solver = solver
        self.seed = seed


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
            learner = Learner.start(settings, encoding.groups)
        else:
            encoding, learner = self.model_.encoding, self.learner_
        self.learner_: Learner = learner.learn(X.astype(float), y.astype(float))
        self.model_ = api.Model(encoding, Checkpoint(self.learner_))
        with notes.as_warnings():
            notes.note(*change_notes(learner.tally, self.learner_.tally))
        return self
