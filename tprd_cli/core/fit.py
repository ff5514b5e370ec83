"""A fitted model: the training rows, and a weighted mixture of candidates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tprd_cli.core.arrays import Array, Indices, Mask
from tprd_cli.core.candidate import Candidate
from tprd_cli.core.likelihoods import Gaussian, StudentT
from tprd_cli.core.prediction import UNBOUNDED, Prediction
from tprd_cli.core.settings import Settings
from tprd_cli.core.timeline import Timeline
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
    """X and y are in the user's units, sorted and without copies.

    Attributes:
        groups: for each column of X, the input that it belongs to.
        places: for each of the caller's rows, its place in X and y.
    """

    settings: Settings
    X: Array
    y: Array
    groups: Indices
    places: Indices
    mixture: Mixture
    timeline: Timeline | None = None

    @property
    def leader(self) -> Candidate:
        return self.mixture.candidates[0]

    def predict(self, X: Array) -> Prediction:
        components = [candidate.predict(X) for candidate in self.mixture.candidates]
        return Prediction(components, self.mixture.weights, self.mixture.bounds)

    def beyond(self, X: Array) -> Mask:
        """For each row and input, whether it lies outside the range of the training rows."""
        low, high = self._extent
        outside: Mask = ((low > X) | (high < X)) & (np.bincount(self.groups)[self.groups] == 1)
        return outside[:, np.unique(self.groups, return_index=True)[1]]

    @cached_property
    def _extent(self) -> tuple[Array, Array]:
        return self.X.min(axis=0), self.X.max(axis=0)

    @cached_property
    def leave_one_out(self) -> Prediction:
        """Each of the caller's rows, as predicted from the others."""
        components = [candidate.leave_one_out(self.X) for candidate in self.mixture.candidates]
        return Prediction(components, self.mixture.weights, self.mixture.bounds).take(self.places)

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
        return len(self.y) >= ROWS_PER_INPUT * max(int(self.groups.max()) + 1, 2)

    @property
    def has_signal(self) -> bool:
        """Whether the likelihood beats pure noise's by more than fitting gains from chance.

        In simulations of pure noise, that gain rarely passed a nat for each hyperparameter.
        """
        leader = self.leader
        if self.is_constant:
            return False
        y, errors = leader.problem.rows.y, leader.errors
        likelihood = errors if isinstance(errors, StudentT) else Gaussian()
        scale = likelihood.best_scale(quad := float(y @ y), n := len(y))
        gain = likelihood.misfit(quad / scale, n) + n * math.log(scale) / 2 - leader.nll
        return gain > min(1 + leader.problem.covariance.size, n / 2)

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
            self.predict(np.where(self.groups == group, others, sample)).mean - mean
            for group in range(int(self.groups.max()) + 1)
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
