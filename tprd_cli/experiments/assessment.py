"""One fit, scored on rows it did not see: a held-out part, or each row left out in turn."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tprd_cli.api import FittedModel
from tprd_cli.core.arrays import Array
from tprd_cli.core.fitting import fit
from tprd_cli.core.prediction import Prediction
from tprd_cli.core.scaling import Scale
from tprd_cli.core.settings import Settings
from tprd_cli.experiments.protocol import Protocol
from tprd_cli.io.training import Training


@dataclass(frozen=True)
class Assessment:
    """`prediction` is for the `observed` values: the test rows', or else the training rows'."""

    model: FittedModel
    training: Training
    observed: Array
    prediction: Prediction
    unit: float  # of the standardised MSE
    n_test: int = 0

    def record(self) -> dict[str, Any]:
        """`nll`, `mse` and the hyperparameters are standardised; the rest has y's units."""
        fitted, y = self.model.predictor, self.training.y
        scores = _scores(self.observed, self.prediction)
        relevance = self.model.relevance()
        # An input that is pure noise seldom gets more relevance than this.
        by_chance = 4 * fitted.noise_sd / fitted.target.spread / math.sqrt(len(y))
        return {
            "target": self.model.encoding.target,
            "inputs": self.model.encoding.names,
            "model": fitted.settings.model,
            "kernel": fitted.settings.kernel,
            "nu": fitted.nu if math.isfinite(fitted.nu) else None,
            "optimizer": fitted.settings.optimizer,
            "solver": fitted.solver,
            "seed": fitted.settings.seed,
            "n_train": len(y),
            "n_test": self.n_test,
            "nll": fitted.nll,
            "mse": (scores["rmse"] / self.unit) ** 2,
            "iterations": fitted.iterations,
            "converged": bool(fitted.converged),
            "hyperparameters": fitted.hyperparameters,
            **scores,
            "baseline": _scores(self.observed, self._baseline()),
            "without_suspects": self._scores_without_suspects(),
            "noise_sd": fitted.noise_sd,
            "signal": self.model.predictor.has_signal,
            "relevance": relevance,
            "minor_inputs": [name for name in relevance if relevance[name] < max(0.05, by_chance)],
            "suspect_rows": self.training.lines[self.model.suspect].tolist(),
        }

    def outliers(self) -> list[dict[str, Any]]:
        columns = {
            "row": self.training.lines,
            "observed": self.training.y,
            "expected": self.model.leave_one_out().mean,
            "probability": self.model.outlier_probability,
        }
        rows = np.flatnonzero(self.model.suspect)
        return [{name: values[i].item() for name, values in columns.items()} for i in rows]

    def _scores_without_suspects(self) -> dict[str, float] | None:
        """The robust model is not trying to predict those rows."""
        suspect = self.model.suspect
        if self.model.predictor.settings.model != "robust" or self.n_test:
            return None
        return _scores(self.observed, self.prediction, ~suspect) if 0 < suspect.mean() < 1 else None

    def _baseline(self) -> Prediction:
        """The mean and spread of the training rows, without the row that is predicted."""
        y, scale = self.training.y, Scale.of(self.training.y)
        ones = np.ones(len(self.observed))
        mean = 0 * ones if self.n_test else -scale.apply(y) / (len(y) - 1)
        return Prediction(mean, ones, ones).in_units(scale)


def assess(
    training: Training,
    settings: Settings,
    protocol: Protocol | None = None,
    on_step: Callable[[], object] | None = None,
) -> Assessment:
    """Without a protocol, the model learns from every row."""
    groups = training.encoding.groups
    if protocol is None:
        fitted = fit(training.X, training.y, settings, groups=groups, on_step=on_step)
        model = FittedModel(training.encoding, fitted)
        return Assessment(model, training, training.y, fitted.leave_one_out(), fitted.target.spread)

    split = protocol.split(training.values, training.y, settings.seed)
    centre, spread = split.target.centre, split.target.spread
    kept = replace(training.take(split.rows), y=centre + spread * split.y)
    fitted = fit(kept.X, split.y, settings, groups=groups, target=Scale(0, 1), on_step=on_step)
    own = fitted.target  # The robust model standardises again, by its inliers.
    fitted = replace(fitted, target=Scale(centre + spread * own.centre, spread * own.spread))
    prediction = fitted.predict(kept.encoding.expand(training.values[split.test_rows]))
    observed = training.y[split.test_rows]
    model = FittedModel(kept.encoding, fitted)
    return Assessment(model, kept, observed, prediction, spread, len(observed))


def _scores(observed: Array, prediction: Prediction, rows: Any = ...) -> dict[str, float]:
    errors, (lower, upper) = (observed - prediction.mean)[rows], prediction.interval(0.95)
    return {
        "rmse": _root_mean_square(errors),
        "median_error": float(np.median(np.abs(errors))),
        "coverage": float(np.mean(((lower <= observed) & (observed <= upper))[rows])),
    }


def _root_mean_square(errors: Array) -> float:
    return float(np.hypot.reduce(np.abs(errors))) / math.sqrt(len(errors))  # cannot overflow
