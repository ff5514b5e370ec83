"""A fit scored on rows that it did not see: a held-out part, or each row left out in turn."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tprd_cli.core import fitting
from tprd_cli.core.arrays import Array, Indices, Mask
from tprd_cli.core.fit import Fit
from tprd_cli.core.holding_out import held_out, inseparable
from tprd_cli.core.kernels import numbered
from tprd_cli.core.prediction import Prediction
from tprd_cli.core.scores import Score
from tprd_cli.core.uncertainty import Uncertainty
from tprd_cli.core.units import TargetUnits
from tprd_cli.encoding.encoding import Encoding
from tprd_cli.evaluation.choices import choices, length_scales
from tprd_cli.evaluation.forecast import backtest
from tprd_cli.evaluation.new_values import hard_inputs

Record = dict[str, Any]

# An effect below the noise is slight, within these limits in standard deviations of the target.
SLIGHT_RELEVANCE = (0.005, 0.05)


class TestRows(NamedTuple):
    """`unit` is the standard deviation of the clean training targets."""

    rows: Indices
    X: Array
    y: Array
    uncertainty: Uncertainty | None
    unit: float


@dataclass(frozen=True)
class Assessment:
    """`lines` are the training rows' places in the table that `source` names."""

    fit: Fit
    encoding: Encoding
    source: str
    lines: Indices
    test: TestRows | None = None

    @property
    def y(self) -> Array:
        """The training targets, in the table's order."""
        return self.fit.y[self.fit.places]

    @property
    def observed(self) -> Array:
        """The targets that are scored: the test rows', or else the training rows'."""
        return self.test.y if self.test else self.y

    @cached_property
    def prediction(self) -> Prediction:
        if self.test:
            return self.fit.predict(self.test.X, self.test.uncertainty)
        return (
            self.fit.leave_one_out if self._labels is None else self._held_out.take(self.fit.places)
        )

    @cached_property
    def _labels(self) -> Indices | None:
        return inseparable(self.fit.X, self.fit.input_of, self.fit.task.is_grouped)

    @cached_property
    def _held_out(self) -> Prediction:
        return (
            self.fit.leave_one_out_sorted
            if self._labels is None
            else held_out(self.fit, self._labels)
        )

    @cached_property
    def outlier_probability(self) -> Array:
        """A model that discounts no row shows what `tprd outliers` finds, so the two agree."""
        fit = self.fit
        if (probability := fit.mixture.outlier_probability) is not None:
            return probability[fit.places]
        settings = replace(fit.settings, model="auto", optimizer="newton")
        return replace(self, fit=fitting.refit(fit, fit.places, settings)).outlier_probability

    @property
    def suspect(self) -> Mask:
        return self.outlier_probability > 0.5

    @cached_property
    def scores(self) -> Record:
        """In the target's units, but for the `mse`, which is standardised."""
        scores = _scores(self._like_new(self.prediction), self.prediction)
        together = "groups" if self.fit.task.is_grouped else "replicates"
        is_by_row = self._labels is None or bool(self.test)
        return {
            "mse": (scores["rmse"] / (self.test.unit if self.test else self.fit.spread)) ** 2,
            **scores,
            "left_out": "rows" if self._labels is None else together,
            "each_row": None if is_by_row else self._trusted_scores(self.fit.leave_one_out),
            "new_values": [] if self.test else self._scores_of_new_values(),
            "baseline": _scores(self.observed, self._baseline()),
            "without_suspects": self._scores_without_suspects(),
            "forecast": None if self.test else self._forecast_scores(),
        }

    def record(self) -> Record:
        """`nll` and the hyperparameters are the leading candidate's, in standardised units."""
        fit, leader, inputs = self.fit, self.fit.leader, self.encoding.inputs
        relevance = dict(zip(self.encoding.names, fit.relevance.tolist(), strict=True))
        # An input that is pure noise seldom gets more relevance than this.
        noise = fit.noise_sd / fit.spread
        by_chance = max(4 * noise / math.sqrt(len(fit.y)), np.clip(noise, *SLIGHT_RELEVANCE))
        return {
            "data": self.source,
            "target": self.encoding.target,
            "inputs": self.encoding.names,
            "model": fit.settings.model,
            "kernel": numbered(leader.kernel, self.encoding.name_of),
            "nu": leader.errors.nu if math.isfinite(leader.errors.nu) else None,
            "optimizer": fit.settings.optimizer,
            "solver": leader.problem.solver,
            "seed": fit.settings.seed,
            "n_train": len(self.lines),
            "n_test": len(self.test.y) if self.test else 0,
            "nll": leader.nll,
            "iterations": fit.mixture.iterations,
            "converged": bool(fit.mixture.converged),
            "hyperparameters": leader.process.hyperparameters,
            **self.scores,
            "noise_sd": fit.noise_sd if math.isfinite(fit.noise_sd) else None,
            "signal": fit.has_signal,
            "enough_rows": fit.has_enough_rows,
            "relevance": relevance,
            "length_scales": length_scales(fit, self.encoding.names),
            "group": self.encoding.names[-1] if fit.task.is_grouped else None,
            "error": self.encoding.error,
            "minor_inputs": [name for name in relevance if relevance[name] < by_chance],
            "seasons": [
                {
                    "input": inputs[fit.input_of[j]].name,
                    "period": period,
                    "is_date": inputs[fit.input_of[j]].kind == "date",
                }
                for j, period in fit.seasons
            ],
            "choices": choices(fit, self.encoding.names, self.encoding.target),
            "suspect_rows": self.lines[self.suspect].tolist(),
        }

    def outliers(self) -> list[Record]:
        rows = np.flatnonzero(self.suspect)
        columns = {
            "row": self.lines[rows],
            "observed": self.y[rows],
            "expected": self.fit.leave_one_out.take(rows).mean,
            "probability": self.outlier_probability[rows],
        }
        return [{name: v[i].item() for name, v in columns.items()} for i in range(len(rows))]

    def _like_new(self, prediction: Prediction) -> Array:
        """The observed values, moved as far from their predictions as new rows' would lie."""
        if self.test:
            return self.test.y
        growth = (math.sqrt(self.fit.mixture.optimism) - 1) * ~self.fit.discounted
        moved = (self.y + growth * (self.y - prediction.mean)).clip(*prediction.bounds)
        return np.where(growth > 0, moved, self.y)

    def _scores_without_suspects(self) -> Record | None:
        """A model that discounts rows is not trying to predict them."""
        if self.fit.mixture.outlier_probability is None or self.test or not self.suspect.any():
            return None
        return self._trusted_scores(self.prediction)

    def _trusted_scores(self, prediction: Prediction) -> Record:
        rows = np.flatnonzero(~self.fit.discounted)
        return _scores(self._like_new(prediction)[rows], prediction.take(rows))

    def _scores_of_new_values(self) -> list[Record]:
        """The inputs with the most values come first: they are the likeliest to be groups."""
        found = [
            {"input": self.encoding.names[number], "values": values}
            | self._trusted_scores(prediction.take(self.fit.places))
            for number, values, prediction in hard_inputs(self.fit, self._held_out)
        ]
        return sorted(found, key=lambda each: -each["values"])

    def _forecast_scores(self) -> Record | None:
        if not (found := backtest(self.fit)):
            return None
        naive = _scores(found.y, found.naive) | {"season": found.season}
        return {"rows": len(found.y), **_scores(found.y, found.prediction), "naive": naive}

    def _baseline(self) -> Prediction:
        """The mean and spread of the training rows, without the row that is predicted."""
        units, ones = TargetUnits.of(self.y), np.ones(len(self.observed))
        mean = 0 * ones if self.test else -units.forward(self.y) / (len(ones) - 1)
        return Prediction.gaussian(units.inverse(mean), units.spread * ones)


def _scores(y: Array, prediction: Prediction) -> Record:
    score, median_error = Score().plus(y, prediction), np.median(np.abs(y - prediction.mean))
    return {"rmse": score.rmse, "median_error": float(median_error), "coverage": score.coverage}
