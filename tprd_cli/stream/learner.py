"""A model that learns from one batch after another, in the data's own units."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.kernels import Hyperparameters, make_kernel
from tprd_cli.core.prediction import Component, Prediction
from tprd_cli.core.scores import Score
from tprd_cli.core.threads import threads_for
from tprd_cli.core.transforms import Standardiser
from tprd_cli.core.units import TargetUnits
from tprd_cli.stream.information import InformationState
from tprd_cli.stream.process import Particle
from tprd_cli.stream.settings import StreamSettings
from tprd_cli.stream.tracker import Tracker
from tprd_cli.stream.tuning import SAMPLE, Reservoir, Units, tune

UNSCORED = 20  # rows: from fewer, not even the noise is known
GROWTH = 1.5  # of the rows in the warm-up, or of an input's range later, that calls for a new fit
SURPRISE = 1.75  # A typical error of this many standard deviations calls for one too.
RECENT = 50  # rows that say what error is typical
GATE, GROSS = 3.5, 6.0  # typical errors beyond which a row is gated, or else reported
RELEARN_ABOVE = 0.1  # of σ²: a row that the support misses by more is learned again after a fit
START_SPREAD = 0.1  # of the particles around a fitted θ
CHUNK = 1000  # rows predicted at once


@dataclass(frozen=True)
class Tally:
    batches: int = 0
    rows: int = 0
    outliers: int = 0
    surprises: int = 0
    rows_at_fit: int = 0


@dataclass(frozen=True)
class Learner:
    """`learn` returns a new learner, so an interrupted batch leaves the old one whole.

    Attributes:
        groups: for each column of X, the input that it belongs to.
        span_at_fit: each column's range when the hyperparameters were last fitted.
        beyond: for each input, the scored rows that lay outside the range seen before them.
        recent: the latest absolute errors, in predicted standard deviations.
    """

    settings: StreamSettings
    groups: Indices
    units: Units
    tracker: Tracker
    reservoir: Reservoir
    span_at_fit: Array
    beyond: Array
    recent: Array = field(default_factory=lambda: np.empty(0))
    score: Score = field(default_factory=Score)
    tally: Tally = field(default_factory=Tally)

    @classmethod
    def start(cls, settings: StreamSettings, groups: Indices, support: Array | None = None) -> Self:
        """Without `support` points, up to `settings.support` are chosen as the data arrive."""
        kernel, zeros = make_kernel(settings.kernel, groups), np.zeros(len(groups))
        particles = settings.particles if settings.model == "mpgp" else 1
        thetas = np.zeros((particles, len(kernel.names) + 1))  # until the first batch is fitted
        information = InformationState.empty(zeros[None] if support is None else support)
        tracker = Tracker(
            kernel, thetas, information, settings.support if support is None else None
        )
        units = Units(Standardiser(zeros, zeros + 1), TargetUnits())
        beyond = np.zeros(groups.max() + 1)
        return cls(settings, groups, units, tracker, Reservoir.empty(len(groups)), zeros, beyond)

    def predict(self, X: Array) -> Prediction:
        with threads_for(len(self.tracker.information.support)):
            chunks = np.split(X, range(CHUNK, len(X), CHUNK))
            curves = [self.tracker.posterior.curve(self.units.inputs.forward(x)) for x in chunks]
        mean, variance = np.hstack(curves)
        noise = np.full(len(X), math.sqrt(self.tracker.particle.noise))
        return Prediction([Component(mean, np.sqrt(variance), noise, units=self.units.target)])

    def learn(self, X: Array, y: Array) -> Self:
        """Scores each batch of these rows, then learns from it."""
        learner, size = self, self.settings.batch_size
        with threads_for(self.settings.support):
            for start in range(0, len(y), size):
                learner = learner._learn_batch(X[start : start + size], y[start : start + size])
        return learner

    def widened(self, groups: Indices) -> Self:
        """For inputs with more one-hot columns; a block's new columns are its last."""
        if len(groups) == len(self.groups):
            return self
        growth = np.bincount(groups) - np.bincount(self.groups)
        places = np.repeat(np.cumsum(np.bincount(self.groups)), growth)

        def pad(values: Array | float, fill: float = 0.0) -> Array:
            return np.insert(values, places, fill, axis=-1)

        inputs, information, sample = self.units.inputs, self.tracker.information, self.reservoir
        tracker = replace(
            self.tracker,
            kernel=make_kernel(self.settings.kernel, groups),
            information=replace(information, support=pad(information.support)),
        )
        return replace(
            self,
            groups=groups,
            units=Units(
                Standardiser(pad(inputs.centre), pad(inputs.spread, 1.0)), self.units.target
            ),
            tracker=tracker,
            reservoir=replace(sample, X=pad(sample.X), extent=pad(sample.extent)),
            span_at_fit=pad(self.span_at_fit),
        )

    @property
    def hyperparameters(self) -> Hyperparameters:
        """The particles' mean, in standardised units."""
        return self.tracker.particle.process.hyperparameters

    @property
    def noise_sd(self) -> float:
        return self.units.target.spread * math.sqrt(self.tracker.particle.noise)

    @property
    def lost_detail(self) -> float:
        """The variance that the support cannot hold, over the noise's; above one, it is too sparse.

        Noise below a tenth of the target's standard deviation counts as that much.
        """
        lost = self.tracker.unexplained(self.units.inputs.forward(self.reservoir.X))
        return float(lost.mean()) / max(self.tracker.particle.noise, 0.1**2)

    def _learn_batch(self, X: Array, y: Array) -> Self:
        rng = np.random.default_rng([self.settings.seed, self.tally.batches])
        new, suspect = self, np.zeros(len(y), dtype=bool)
        if self.tally.rows >= UNSCORED:
            new, suspect = self._scored(X, y)
        tally = replace(self.tally, batches=self.tally.batches + 1, rows=self.tally.rows + len(y))
        new = replace(new, reservoir=self.reservoir.plus(X, y, rng), tally=tally)

        at_fit = tally.rows_at_fit
        is_warming = at_fit < SAMPLE and tally.rows >= min(GROWTH * at_fit, SAMPLE)
        has_moved = (new.reservoir.span > GROWTH * self.span_at_fit).any()
        # Some errors no θ can cure, so the fits that they cause are rationed.
        is_surprised = _typical(new.recent) > SURPRISE and tally.surprises < 3 + tally.rows / 2000
        if is_warming or has_moved or is_surprised:
            new = replace(new, tally=replace(tally, surprises=tally.surprises + is_surprised))
            past = self.reservoir
            return new._refitted(np.vstack([past.X, X]), np.append(past.y, y), len(y), rng)

        tracker, believed = self.tracker, self._believed(suspect)
        if believed.any():
            X, y = self.units.inputs.forward(X[believed]), self.units.target.forward(y[believed])
            tracker = tracker.update(X, y, rng)
        tally = replace(tally, outliers=tally.outliers + int(suspect.sum()))
        return replace(new, tracker=tracker, tally=tally)

    def _scored(self, X: Array, y: Array) -> tuple[Self, NDArray[np.bool_]]:
        """With this batch in the scores, and which of its rows lie far from their prediction."""
        prediction = self.predict(X)
        errors = np.abs(y - prediction.mean) / prediction.sd
        recent = np.append(self.recent, errors)[-max(RECENT, len(y)) :]
        # Judged against its neighbours in time, a change of level is not gated for ever.
        suspect = errors > _typical(recent) * (GATE if self.settings.gate else GROSS)
        kept = self._believed(suspect)
        score = self.score.plus(y[kept], prediction.take(np.flatnonzero(kept)))
        low, high = self.reservoir.extent
        beyond = self.beyond + np.bincount(self.groups, (X.clip(low, high) != X).sum(axis=0))
        return replace(self, recent=recent, score=score, beyond=beyond), suspect

    def _believed(self, suspect: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return ~suspect if self.settings.gate else np.ones_like(suspect)

    def _refitted(self, X: Array, y: Array, fresh: int, rng: np.random.Generator) -> Self:
        """Fits a sample of the past and the `fresh` rows after it, then learns what is new."""
        units, theta, suspect = tune(X, y, self.groups, self.settings)
        old, tally = self.tracker, self.tally
        support = units.inputs.forward(self.units.inputs.inverse(old.information.support))
        if len(y) == tally.rows:  # The sample is the whole stream, so nothing is lost by replay.
            fresh, tally = len(y), replace(tally, outliers=0)
            information = InformationState.empty(
                units.inputs.forward(X[:1]) if old.capacity else support
            )
        else:
            before, after = self.units.target, units.target
            stretch = after.spread / before.spread
            # Rows learned under too little noise must not outweigh the rest.
            trust = min(
                1.0, math.sqrt(old.particle.noise / Particle(old.kernel, theta).noise) / stretch
            )
            shift = (after.centre - before.centre) / before.spread
            information = old.information.rescaled(support, shift, stretch, trust)

        jitter = START_SPREAD * rng.standard_normal(old.thetas.shape)
        tracker = replace(
            old, thetas=theta + jitter - jitter.mean(axis=0), information=information, age=0
        )
        X, y = units.inputs.forward(X), units.target.forward(y)
        unlearned = np.arange(len(y)) >= len(y) - fresh
        if tracker.has_room:  # The old θ may have seen no need for detail that the new one sees.
            unlearned |= tracker.unexplained(X) > RELEARN_ABOVE * tracker.particle.noise
        if (rows := unlearned & self._believed(suspect)).any():
            tracker = tracker.absorb(X[rows], y[rows])
        outliers = tally.outliers + int(suspect[-fresh:].sum())
        return replace(
            self,
            units=units,
            tracker=tracker,
            span_at_fit=self.reservoir.span,
            recent=np.empty(0),
            tally=replace(tally, outliers=outliers, rows_at_fit=tally.rows),
        )


def _typical(errors: Array) -> float:
    """The robust spread of absolute standardised errors, but no less than it ought to be."""
    return max(1.0, float(np.median(errors)) / 0.6745) if len(errors) >= UNSCORED else 1.0
