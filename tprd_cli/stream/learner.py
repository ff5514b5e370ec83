"""A model that learns from one batch after another, in the data's own units."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from tprd_cli.core.arrays import Array, Indices, Mask
from tprd_cli.core.kernels import make_kernel
from tprd_cli.core.prediction import Component, Prediction
from tprd_cli.core.scores import Score
from tprd_cli.core.threads import threads_for
from tprd_cli.core.transforms import Standardiser
from tprd_cli.core.units import TargetUnits
from tprd_cli.stream.calibration import MISS_RATE, adjusted
from tprd_cli.stream.changes import ChangeDetector, log_losses
from tprd_cli.stream.information import InformationState
from tprd_cli.stream.outliers import batch_errors, misjudged_groups, outlier_limit
from tprd_cli.stream.particles import scatter
from tprd_cli.stream.process import Particle
from tprd_cli.stream.review import LONGEST_RUN, Verdict, is_due, review
from tprd_cli.stream.sample import SAMPLE, Sample
from tprd_cli.stream.settings import StreamSettings
from tprd_cli.stream.tracker import Tracker
from tprd_cli.stream.tuning import Tuning, Units

UNSCORED = 20  # rows; from fewer, not even the noise is known
WARM_UP_GROWTH = 1.5  # of the rows between fits, so that all fits cost under twice the last
RELEARN_ABOVE = 0.1  # of σ²: after a fit, a row is learned again if the support misses more of it
START_SPREAD = 0.1  # of the particles around a fitted θ, in each log hyperparameter
CHUNK = 1000  # rows predicted at once


@dataclass(frozen=True)
class Tally:
    """`forgotten` rows came before the latest of the `changes`; `rows_at_fit` counts from there."""

    batches: int = 0
    rows: int = 0
    outliers: int = 0
    changes: int = 0
    forgotten: int = 0
    rows_at_fit: int = 0

    @property
    def remembered(self) -> int:
        return self.rows - self.forgotten


@dataclass(frozen=True)
class Learner:
    """`learn` returns a new learner, so an interrupted batch leaves the old one whole.

    Attributes:
        input_of: for each column of X, the input that it belongs to.
        extent: (2, columns), the least and the greatest value so far.
        extrapolated: for each input, the scored rows that lay outside the extent before them.
        errors: the latest absolute errors, in predicted standard deviations.
        widening: the factor on the curve's standard deviation.
    """

    settings: StreamSettings
    input_of: Indices
    units: Units
    tracker: Tracker
    sample: Sample
    extent: Array
    extrapolated: Array
    errors: Array = field(default_factory=lambda: np.empty(0))
    widening: float = 1.0
    detector: ChangeDetector = field(default_factory=ChangeDetector)
    score: Score = field(default_factory=Score)
    tally: Tally = field(default_factory=Tally)

    @classmethod
    def start(
        cls, settings: StreamSettings, input_of: Indices, support: Array | None = None
    ) -> Self:
        """Without `support` points, up to `settings.support` are chosen as the data arrive."""
        kernel, zeros = make_kernel(settings.kernel, input_of), np.zeros(len(input_of))
        # The hyperparameters and the units are placeholders until the first batch is fitted.
        thetas = np.zeros((settings.particle_count, len(kernel.names) + 1))
        information = InformationState.empty(zeros[None] if support is None else support)
        tracker = Tracker(
            kernel, thetas, information, settings.support if support is None else None
        )
        units = Units(Standardiser(zeros, zeros + 1), TargetUnits())
        sample = Sample.of(np.empty((0, len(input_of))), np.empty(0), np.empty(0))
        extent = np.array([zeros + np.inf, zeros - np.inf])
        return cls(settings, input_of, units, tracker, sample, extent, np.zeros(input_of.max() + 1))

    def predict(self, X: Array) -> Prediction:
        with threads_for(len(self.support)):
            chunks = np.split(X, range(CHUNK, len(X), CHUNK))
            curves = [self.tracker.posterior.curve(self.units.inputs.forward(x)) for x in chunks]
        return self._prediction(*np.hstack(curves))

    def learn(self, X: Array, y: Array) -> Self:
        """Scores each batch of these rows, then learns from it."""
        learner, size = self, self.settings.batch_size
        with threads_for(self.settings.support):
            for start in range(0, len(y), size):
                learner = learner._learn_batch(X[start : start + size], y[start : start + size])
        return learner

    def widened(self, input_of: Indices) -> Self:
        """For inputs with more one-hot columns; a block's new columns are its last."""
        if len(input_of) == len(self.input_of):
            return self
        growth = np.bincount(input_of) - np.bincount(self.input_of)
        places = np.repeat(np.cumsum(np.bincount(self.input_of)), growth)

        def pad(values: Array | float, fill: float = 0.0) -> Array:
            return np.insert(values, places, fill, axis=-1)

        inputs, information, sample = self.units.inputs, self.tracker.information, self.sample
        tracker = replace(
            self.tracker,
            kernel=make_kernel(self.settings.kernel, input_of),
            information=replace(information, support=pad(information.support)),
        )
        return replace(
            self,
            input_of=input_of,
            units=Units(
                Standardiser(pad(inputs.centre), pad(inputs.spread, 1.0)), self.units.target
            ),
            tracker=tracker,
            sample=replace(sample, X=pad(sample.X)),
            extent=pad(self.extent),
        )

    @property
    def noise_sd(self) -> float:
        return self.units.target.spread * math.sqrt(self.particle.noise)

    @property
    def particle(self) -> Particle:
        """At the particles' mean, in standardised units."""
        return self.tracker.particle

    @property
    def support(self) -> Array:
        """In standardised units."""
        return self.tracker.information.support

    @property
    def lost_detail(self) -> float:
        """The variance that the support cannot hold, over the noise's; above one, it is too sparse.

        Noise below a tenth of the target's standard deviation counts as that much.
        """
        lost = self.tracker.unexplained(self.units.inputs.forward(self.sample.X))
        return float(lost.mean()) / max(self.particle.noise, 0.1**2)

    def _prediction(self, mean: Array, curve_variance: Array) -> Prediction:
        curve_sd = self.widening * np.sqrt(curve_variance)
        noise_sd = np.full(len(mean), math.sqrt(self.particle.noise))
        return Prediction([Component(mean, curve_sd, noise_sd, units=self.units.target)])

    def _learn_batch(self, X: Array, y: Array) -> Self:
        rng = np.random.default_rng([self.settings.seed, self.tally.batches])
        new, batch = self, Sample.of(X, y, rng.random(len(y)))
        if self.tally.rows >= UNSCORED:
            new, batch = self._scored(batch)
        tally = replace(
            self.tally,
            batches=self.tally.batches + 1,
            rows=self.tally.rows + len(y),
            outliers=self.tally.outliers + int(batch.discounted.sum()),
        )
        low, high = self.extent
        extent = np.array([np.minimum(low, X.min(axis=0)), np.maximum(high, X.max(axis=0))])
        new = replace(new, sample=self.sample.followed_by(batch), extent=extent, tally=tally)
        new = new._refitted_if_due(len(y), rng) or new._updated(batch, rng)
        return replace(new, sample=new.sample.thinned(min(new.detector.run, LONGEST_RUN)))

    def _scored(self, batch: Sample) -> tuple[Self, Sample]:
        """With this batch in the scores and the detector; and the batch, its outliers marked."""
        mean, covariance = self.tracker.posterior.joint(self.units.inputs.forward(batch.X))
        residuals = self.units.target.forward(batch.y) - mean
        limit = outlier_limit(self.errors, self.settings.gate)
        errors = batch_errors(residuals, covariance, limit)
        believed = errors <= limit
        losses = log_losses(residuals, covariance, believed) + math.log(self.units.target.spread)

        curve_variance = (covariance.diagonal() - self.particle.noise).clip(0.0)
        prediction = self._prediction(mean, curve_variance)
        is_outside = batch.X.clip(*self.extent) != batch.X
        is_missed = batch.y.clip(*prediction.interval(1 - MISS_RATE)) != batch.y
        scored = replace(
            self,
            extrapolated=self.extrapolated + np.bincount(self.input_of, is_outside.sum(axis=0)),
            errors=np.append(self.errors, errors)[-SAMPLE:],
            widening=adjusted(self.widening, is_missed & believed & is_outside.any(axis=1)),
            detector=self.detector.plus(losses),
            score=self.score.plus(batch.y[believed], prediction.take(np.flatnonzero(believed))),
        )
        unscored = np.where(believed[:, None], np.nan, np.c_[prediction.mean, prediction.sd])
        return scored, replace(batch, discounted=~believed, unscored=unscored)

    def _updated(self, batch: Sample, rng: np.random.Generator) -> Self:
        rows = batch.take(~batch.discounted)
        if not len(rows):
            return self
        X, y = self.units.inputs.forward(rows.X), self.units.target.forward(rows.y)
        return replace(self, tracker=self.tracker.update(X, y, rng))

    def _refitted_if_due(self, fresh: int, rng: np.random.Generator) -> Self | None:
        """The last `fresh` rows of the sample are still to be learned."""
        sample, tally, detector = self.sample, self.tally, self.detector
        # No error shows that a fit to few rows has missed a detail, so those fits are scheduled.
        next_fit = min(WARM_UP_GROWTH * tally.rows_at_fit, SAMPLE)
        is_warming_up = tally.rows_at_fit < SAMPLE and tally.remembered >= next_fit
        if (is_warming_up and not detector.alarm_at) or (
            sample.discounted[-fresh:].any() and misjudged_groups(sample.X, sample.discounted)
        ):
            tuning = Tuning.without_outliers(sample.X, sample.y, self.input_of, self.settings)
            return self._refitted(Verdict(tuning, tuning.noise_sd), fresh, rng)
        if not detector.alarm_at:
            return None

        split = len(sample) - min(detector.run, LONGEST_RUN + fresh)
        past, run = sample.take(slice(split)), sample.take(slice(split, None))
        if not is_due(past, run, detector.alarm_at):
            return None
        verdict = review(past, run, self.input_of, self.settings)
        if not verdict.has_changed:
            return self._refitted(verdict, fresh, rng)
        tally = replace(tally, changes=tally.changes + 1, forgotten=tally.rows - len(run))
        anew = replace(self, sample=run, tally=tally, detector=ChangeDetector())
        return anew._refitted(verdict, fresh, rng)

    def _refitted(self, verdict: Verdict, fresh: int, rng: np.random.Generator) -> Self:
        """Takes over a fit to the sample, and learns the believed rows that it has not learned."""
        tuning = verdict.tuning
        sample, old, units = self.sample, self.tracker, tuning.units
        X, y = units.inputs.forward(sample.X), units.target.forward(sample.y)
        particle = Particle(old.kernel, tuning.theta)
        information = self._information_in(units, verdict.past_noise_sd)
        unlearned = sample.discounted | (np.arange(len(y)) >= len(y) - fresh)
        if len(y) == self.tally.remembered:  # The sample is all there is, so it is learned anew.
            information = InformationState.empty(X[:1] if old.capacity else information.support)
            unlearned[:] = True
        discounted = unlearned & ~tuning.believed

        thetas = scatter(particle.theta, len(old.thetas), START_SPREAD, rng)
        tracker = replace(old, thetas=thetas, information=information, age=0)
        if tracker.has_room:  # The old θ may have seen no need for detail that the new one sees.
            unlearned |= tracker.unexplained(X) > RELEARN_ABOVE * particle.noise
        if (rows := unlearned & tuning.believed).any():
            tracker = tracker.absorb(X[rows], y[rows])

        latest = np.arange(np.flatnonzero(tuning.believed)[-1] + 1)[-SAMPLE:]
        covariance = particle.covariance(X[latest]) + particle.noise * np.eye(len(latest))
        losses = log_losses(y[latest], covariance, tuning.believed[latest])
        return replace(
            self._with_outliers(discounted),
            units=units,
            tracker=tracker,
            errors=tuning.errors[-SAMPLE:],
            detector=self.detector.restarted(losses + math.log(units.target.spread)),
        )

    def _information_in(self, units: Units, past_noise_sd: float) -> InformationState:
        """What has been learned, in new units, and as if from rows with at least this noise."""
        old, before, after = self.tracker, self.units.target, units.target
        support = units.inputs.forward(self.units.inputs.inverse(old.information.support))
        stretch = after.spread / before.spread
        shift = (after.centre - before.centre) / before.spread
        # Rows learned under too little noise must not outweigh the rest.
        trust = min(1.0, self.noise_sd / past_noise_sd)
        return old.information.rescaled(support, shift, stretch, trust)

    def _with_outliers(self, discounted: Mask) -> Self:
        """After a fit has judged the sample again. The rows that it clears are scored late."""
        sample, tally = self.sample, self.tally
        cleared = ~discounted & ~np.isnan(sample.unscored[:, 0])
        score = self.score.plus(sample.y[cleared], Prediction.gaussian(*sample.unscored[cleared].T))
        unscored = np.where(cleared[:, None], np.nan, sample.unscored)
        outliers = tally.outliers + int(discounted.sum() - sample.discounted.sum())
        return replace(
            self,
            sample=replace(sample, discounted=discounted, unscored=unscored),
            score=score,
            tally=replace(tally, outliers=outliers, rows_at_fit=tally.remembered),
        )
