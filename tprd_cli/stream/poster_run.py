"""The poster's filter on a user's rows, scored as the default learner is."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.kernels import make_kernel
from tprd_cli.core.prediction import Component, Prediction
from tprd_cli.core.scores import Score
from tprd_cli.core.threads import threads_for
from tprd_cli.stream.learner import START_SPREAD, UNSCORED, Tally
from tprd_cli.stream.particles import scatter
from tprd_cli.stream.poster import PosterFilter
from tprd_cli.stream.process import Particle
from tprd_cli.stream.settings import StreamSettings
from tprd_cli.stream.tuning import Tuning


@dataclass(frozen=True)
class PosterRun:
    """How a run ended. The attributes mean what they do in a `Learner`."""

    settings: StreamSettings
    score: Score
    tally: Tally
    particle: Particle
    support: Array
    noise_sd: float

    @classmethod
    def of(
        cls,
        X: Array,
        y: Array,
        input_of: Indices,
        settings: StreamSettings,
        support: Array | None,
        on_rows: Callable[[int], object],
    ) -> Self:
        """θ starts from a fit to the rows that are not scored. The default support is random."""
        rng, size = np.random.default_rng(settings.seed), settings.batch_size
        first = min(size * math.ceil(UNSCORED / size), len(y))
        tuning = Tuning.of(X[:first], y[:first], np.ones(first, dtype=bool), input_of, settings)
        if support is None:
            support = rng.permutation(np.unique(X, axis=0))[: settings.support]
        inputs, target = tuning.units.inputs, tuning.units.target
        X, support = inputs.forward(X), inputs.forward(support)
        kernel, score = make_kernel(settings.kernel, input_of), Score()
        thetas = scatter(tuning.theta, settings.particle_count, START_SPREAD, rng)
        state = PosterFilter.start(kernel, thetas, support)

        with threads_for(len(support)):
            for start in range(0, len(y), size):
                rows = slice(start, start + size)
                if start >= first:
                    mean, variance = state.curve(X[rows])
                    scales = np.sqrt(variance.clip(0.0)), np.full(len(mean), state.noise**0.5)
                    score = score.plus(
                        y[rows], Prediction([Component(mean, *scales, units=target)])
                    )
                state = state.update(X[rows], target.forward(y[rows]), rng)
                on_rows(len(y[rows]))
        tally = Tally(batches=math.ceil(len(y) / size), rows=len(y))
        particle = Particle(kernel, state.weights @ state.thetas)
        return cls(settings, score, tally, particle, support, target.spread * state.noise**0.5)
