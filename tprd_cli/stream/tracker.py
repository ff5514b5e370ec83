"""The default filter: the poster's particles over θ, which share one information state."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.kernels import Kernel
from tprd_cli.stream.information import InformationState, SupportPosterior
from tprd_cli.stream.particles import move, normalise, resample
from tprd_cli.stream.process import Particle

# The least spread of the particles in each log hyperparameter, since identical particles could
# never move again. It starts wide, to escape a poor fit, and narrows so that θ does not jitter.
FIRST_SPREAD, LAST_SPREAD = 1.0, 0.1
HALVING_AGE = 4  # batches after which it has halved


@dataclass(frozen=True)
class Tracker:
    """Equally weighted particles, one to a row of `thetas`. A single one never moves (KFGP)."""

    kernel: Kernel
    thetas: Array
    information: InformationState
    capacity: int | None
    age: int = 0  # moves since `thetas` were set

    @cached_property
    def particle(self) -> Particle:
        """At the particles' mean, the poster's θ̂."""
        return Particle(self.kernel, self.thetas.mean(axis=0))

    @cached_property
    def posterior(self) -> SupportPosterior:
        return self._posterior_under(self.particle)

    @cached_property
    def _observations(self) -> tuple[Array, Array]:
        return self.information.observations(self.particle)

    def _posterior_under(self, particle: Particle) -> SupportPosterior:
        return SupportPosterior(particle, self.information.support, *self._observations)

    @property
    def has_room(self) -> bool:
        """Whether the support holds all the points that θ has asked for."""
        return self.capacity is not None and not self.information.resolution

    def unexplained(self, X: Array) -> Array:
        """The variance of f at each row that even exact values at the support would leave."""
        return self.particle.conditional(self.information.support, X)[1].diagonal()

    def update(self, X: Array, y: Array, rng: np.random.Generator) -> Self:
        """Learns θ and f from a batch."""
        if len(self.thetas) == 1:
            return self.absorb(X, y)
        floor = max(FIRST_SPREAD / (1 + self.age / HALVING_AGE), LAST_SPREAD)
        thetas = move(self.thetas, rng, floor)
        posteriors = (self._posterior_under(Particle(self.kernel, theta)) for theta in thetas)
        # The past counts too: once f is well known, a batch alone lets the kernel's θ wander off.
        log_weights = [each.log_evidence + each.log_likelihood(X, y) for each in posteriors]
        weights = normalise(np.array(log_weights))
        return replace(self, thetas=thetas[resample(weights, rng)], age=self.age + 1).absorb(X, y)

    def absorb(self, X: Array, y: Array) -> Self:
        """Learns f from a batch, and leaves θ as it is."""
        return replace(
            self, information=self.information.with_rows(self.particle, X, y, self.capacity)
        )
