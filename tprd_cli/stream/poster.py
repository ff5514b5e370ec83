"""MPGP and KFGP exactly as on the poster (Wang and Chaib-draa, 2012), in a faster form.

Each particle holds θ and a Kalman filter's belief about f at S = [Z; previous batch], where Z is
the fixed support. KFGP is a single particle, which never moves.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.kernels import Kernel
from tprd_cli.core.linalg import invert_triangle
from tprd_cli.stream.particles import move, normalise, resample
from tprd_cli.stream.process import Particle, factorise, log_normal, whiten


@dataclass(frozen=True)
class Belief:
    """f(S) ~ N(mean, covariance)."""

    mean: Array
    covariance: Array


def kalman_step(
    particle: Particle, belief: Belief, S: Array, fixed: int, X: Array, y: Array
) -> tuple[Belief, float]:
    """The belief at [S[:fixed]; X] after seeing y, and ln p(y | past batches, θ).

    The poster's transition leaves f(Z) as it is, and its observation picks f(X) out of the state,
    so only the blocks that involve X need computing.
    """
    A, Q = particle.conditional(S, X)
    W = A @ belief.covariance
    L = factorise(Q + W @ A.T, particle.noise)  # of E, the innovation's covariance
    inverse_root = np.tril(invert_triangle(L.copy("F")))
    white = inverse_root @ (y - A @ belief.mean)
    gain, shrink = inverse_root @ W[:, :fixed], particle.noise * inverse_root

    mean = np.concatenate([belief.mean[:fixed] + white @ gain, y - white @ shrink])
    P = np.empty((len(mean), len(mean)))
    P[:fixed, :fixed] = belief.covariance[:fixed, :fixed] - gain.T @ gain
    P[fixed:, :fixed] = shrink.T @ gain
    P[:fixed, fixed:] = P[fixed:, :fixed].T
    P[fixed:, fixed:] = particle.noise * np.eye(len(y)) - shrink.T @ shrink
    return Belief(mean, P), log_normal(L, white)


@dataclass(frozen=True)
class PosterFilter:
    """Weighted particles, one to a row of `thetas`; Z is the first `fixed` rows of S."""

    kernel: Kernel
    thetas: Array
    weights: Array
    beliefs: tuple[Belief, ...]
    S: Array
    fixed: int

    @classmethod
    def start(cls, kernel: Kernel, thetas: Array, Z: Array) -> Self:
        beliefs = tuple(Belief(np.zeros(len(Z)), Particle(kernel, t).covariance(Z)) for t in thetas)
        return cls(kernel, thetas, normalise(np.zeros(len(thetas))), beliefs, Z, len(Z))

    def update(self, X: Array, y: Array, rng: np.random.Generator) -> Self:
        parents = resample(self.weights, rng)
        thetas = move(self.thetas[parents], rng) if len(parents) > 1 else self.thetas
        steps = [
            kalman_step(
                Particle(self.kernel, theta), self.beliefs[parent], self.S, self.fixed, X, y
            )
            for theta, parent in zip(thetas, parents, strict=True)
        ]
        beliefs, log_weights = zip(*steps, strict=True)
        S = np.vstack([self.S[: self.fixed], X])
        weights = normalise(np.array(log_weights))
        return replace(self, thetas=thetas, weights=weights, beliefs=beliefs, S=S)

    @property
    def noise(self) -> float:
        return float(self.weights @ [Particle(self.kernel, theta).noise for theta in self.thetas])

    def estimate(self) -> tuple[Array, Array]:
        """The mixture's mean and variance of f at Z."""
        means = np.array([belief.mean[: self.fixed] for belief in self.beliefs])
        variances = np.array([b.covariance.diagonal()[: self.fixed] for b in self.beliefs])
        return self._mixed(means, variances)

    def curve(self, X: Array) -> tuple[Array, Array]:
        """The mixture's mean and variance of f at any inputs."""
        moments = []
        for theta, belief in zip(self.thetas, self.beliefs, strict=True):
            A, Q = Particle(self.kernel, theta).conditional(self.S, X)
            moments.append([A @ belief.mean, Q.diagonal() + np.vecdot(A @ belief.covariance, A)])
        return self._mixed(*np.swapaxes(moments, 0, 1))

    def mean_at(self, X: Array) -> Array:
        """The mean alone, which needs no matrix of X by X."""
        mean = np.zeros(len(X))
        for theta, weight, belief in zip(self.thetas, self.weights, self.beliefs, strict=True):
            particle = Particle(self.kernel, theta)
            L = factorise(particle.covariance(self.S))
            mean += weight * whiten(L, belief.mean) @ whiten(L, particle.cross(self.S, X))
        return mean

    def _mixed(self, means: Array, variances: Array) -> tuple[Array, Array]:
        mean = self.weights @ means
        return mean, self.weights @ (variances + (means - mean) ** 2)
