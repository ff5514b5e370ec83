"""A fitted model: the training rows, and a weighted mixture of candidates."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from tprd_cli.core.arrays import Array, Indices, Mask, is_number
from tprd_cli.core.candidate import Candidate
from tprd_cli.core.gaps import Donors
from tprd_cli.core.likelihoods import Gaussian, StudentT
from tprd_cli.core.prediction import UNBOUNDED, Component, Prediction
from tprd_cli.core.settings import Settings
from tprd_cli.core.task import Task
from tprd_cli.core.timeline import Timeline
from tprd_cli.core.uncertainty import Uncertainty
from tprd_cli.core.units import TargetUnits

SAMPLE = 200  # rows on which the noise and the relevance are averaged
ROWS_PER_INPUT = 10  # The usual size of a design for a GP (Loeppky, Sacks and Welch 2009).


@dataclass(frozen=True)
class Mixture:
    """What a model learns. The leading candidate comes first.

    Attributes:
        outlier_probability: one for each row, if the model looked for outliers.
        bounds: the least and the greatest value that the target can take.
        optimism: new rows' squared errors over the leave-one-out ones, which the fit has seen.
    """

    candidates: Sequence[Candidate]
    weights: Sequence[float] = (1.0,)
    iterations: int = 0
    converged: bool = True
    outlier_probability: Array | None = None
    bounds: tuple[float, float] = UNBOUNDED
    optimism: float = 1.0


@dataclass(frozen=True)
class Fit:
    """A mixture with the task that it was learned from.

    Attributes:
        places: for each of the caller's rows, its place in the task.
        gaps: which cells of X were missing, and have been filled.
    """

    task: Task
    places: Indices
    gaps: Mask
    mixture: Mixture

    @property
    def X(self) -> Array:
        return self.task.X

    @property
    def y(self) -> Array:
        return self.task.y

    @property
    def input_of(self) -> Indices:
        return self.task.input_of

    @property
    def settings(self) -> Settings:
        return self.task.settings

    @property
    def timeline(self) -> Timeline | None:
        return self.task.timeline

    @property
    def leader(self) -> Candidate:
        return self.mixture.candidates[0]

    def predict(self, X: Array, uncertainty: Uncertainty | None = None) -> Prediction:
        """Where X has NaN, the prediction is pooled over plausible values."""
        uncertainty = uncertainty or Uncertainty.of(len(X))
        if not np.isnan(X).any():
            return self.mixed(lambda candidate: candidate.predict(X, uncertainty))
        complete = np.flatnonzero(~np.isnan(X).any(axis=1))
        order, parts = [complete], []
        for rows, draws in self.donors.draws(X):
            drawn = self.predict(np.concatenate(draws), uncertainty[np.tile(rows, len(draws))])
            parts.append([component.pooled(len(draws)) for component in drawn.components])
            order.append(rows)
        if len(complete):
            parts.insert(0, [*self.predict(X[complete], uncertainty[complete]).components])
        joined = [reduce(Component.followed_by, own) for own in zip(*parts, strict=True)]
        return replace(drawn, components=joined).take(np.argsort(np.concatenate(order)))

    def mixed(self, component_of: Callable[[Candidate], Component]) -> Prediction:
        components = [component_of(candidate) for candidate in self.mixture.candidates]
        return Prediction(components, self.mixture.weights, self.mixture.bounds)

    def on(self, rows: Indices) -> "Fit":
        """The same candidates, given only these of the task's rows."""
        probability = self.mixture.outlier_probability
        mixture = replace(
            self.mixture,
            candidates=[candidate.on(rows) for candidate in self.mixture.candidates],
            outlier_probability=None if probability is None else probability[rows],
        )
        return Fit(self.task.on(rows), np.arange(len(rows)), self.gaps[rows], mixture)

    @property
    def observed(self) -> Array:
        """X with NaN in its gaps."""
        return np.where(self.gaps, np.nan, self.X) if self.gaps.any() else self.X

    @cached_property
    def donors(self) -> Donors:
        return Donors(self.observed[:, self.task.columns], self.input_of[self.task.columns])

    def beyond(self, X: Array) -> Mask:
        """For each row and input, whether it lies outside the range of the training rows."""
        low, high = self._extent
        outside: Mask = ((low > X) | (high < X)) & is_number(self.input_of)
        return outside[:, np.unique(self.input_of, return_index=True)[1]]

    @cached_property
    def _extent(self) -> tuple[Array, Array]:
        return self.X.min(axis=0), self.X.max(axis=0)

    @cached_property
    def leave_one_out(self) -> Prediction:
        """Each of the caller's rows, as predicted from the others."""
        return self.leave_one_out_sorted.take(self.places)

    @cached_property
    def leave_one_out_sorted(self) -> Prediction:
        """The same for the task's rows."""
        return self.mixed(lambda candidate: candidate.leave_one_out(self.task))

    @property
    def discounted(self) -> Mask:
        """Which of the caller's rows the model took for outliers."""
        probability = self.mixture.outlier_probability
        return (
            np.zeros(len(self.places), bool)
            if probability is None
            else probability[self.places] > 0.5
        )

    @property
    def series(self) -> Indices:
        """For each of the caller's rows, the number of its combination of categories."""
        labels = self.X[self.places][:, ~is_number(self.input_of)]
        return np.unique(labels, axis=0, return_inverse=True)[1].ravel()

    @property
    def seasons(self) -> list[tuple[int, float]]:
        """The column and the length, in its units, of each period that the data repeat."""
        found = self.leader.seasons
        return sorted((j, period) for j, period in found if period < np.ptp(self.X[:, j]))

    @property
    def is_constant(self) -> bool:
        return not self.leader.problem.rows.y.any()

    @property
    def has_enough_rows(self) -> bool:
        """Whether an effect that the fit does not show can be said to be absent."""
        return len(self.y) >= ROWS_PER_INPUT * max(self.task.inputs, 2)

    @property
    def has_signal(self) -> bool:
        """Whether the likelihood beats pure noise's by more than fitting gains from chance.

        In simulations of pure noise, that gain rarely passed a nat for each hyperparameter. Under
        priors, only their effective number counts.
        """
        leader = self.leader
        if self.is_constant:
            return False
        rows, errors = leader.problem.rows, leader.errors
        likelihood = errors if isinstance(errors, StudentT) else Gaussian()
        # Pure noise gets the fit's weights too, which would otherwise pass for signal.
        weights, n = 1 / rows.relative_noise, len(rows)
        quad = float(weights @ (rows.y - np.average(rows.y, weights=weights)) ** 2)
        scale = likelihood.best_scale(quad, n)
        nll = likelihood.misfit(quad / scale, n) + float(np.log(scale / weights).sum()) / 2
        effective = (self.mixture.optimism - 1) * n / 2
        return nll - leader.nll > min(1 + (effective or leader.problem.covariance.size), n / 2)

    @cached_property
    def noise_sd(self) -> float:
        """In y's units: the root mean square over the rows."""
        prediction = self.predict(self._samples[0])
        return float(np.hypot.reduce(prediction.noise_sd)) / math.sqrt(SAMPLE)

    @cached_property
    def relevance(self) -> Array:
        """For each input, how far shuffling it moves the mean: root mean square, in y's sd."""
        sample, others = self._samples
        mean, spread = self.predict(sample).mean, self.spread
        changes = [
            self.predict(np.where(self.input_of == number, others, sample)).mean - mean
            for number in range(int(self.input_of.max()) + 1)
        ]
        relevance: Array = np.sqrt(np.mean((np.array(changes) / spread) ** 2, axis=1))
        return relevance

    @property
    def spread(self) -> float:
        """The standard deviation of y, outliers aside."""
        return TargetUnits.of(self.y[self.leader.kept]).spread

    @property
    def _samples(self) -> Array:
        return self.X[np.random.default_rng(0).integers(len(self.X), size=(2, SAMPLE))]
