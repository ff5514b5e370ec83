"""Chooses a batch of runs by their expected improvement on the best run so far."""

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.candidate import Candidate
from tprd_cli.core.fit import Fit
from tprd_cli.core.student import Student

MOST_DOF = 50.0  # A Gaussian's tail would underflow, and leave far settings without an order.
NEAR = 0.1  # of each input's sd; runs so near each other come last in a batch


def best_batch(
    fit: Fit, incumbent: Array, sign: float, X: Array, count: int
) -> tuple[Indices, Array]:
    """The rows of X to run, and each row's expected improvement as the first of them.

    `sign` is 1 to maximise and −1 to minimise. Each run is chosen as if those before it had come
    out as predicted (Ginsbourger, Le Riche and Carraro 2010), which spreads the batch.
    """
    leads = [
        _Lead(candidate, np.vstack([incumbent, X]), sign) for candidate in fit.mixture.candidates
    ]
    chosen: list[int] = []
    standard, crowding = leads[0].X[1:], np.ones(len(X))
    for place in range(min(count, len(X))):
        gains = np.average([lead.expected_improvement() for lead in leads], 0, fit.mixture.weights)[
            1:
        ]
        if not place:
            first = gains
        chosen.append(int(np.where(crowding > 0, gains * crowding, -1).argmax()))
        is_near = (np.abs(standard - standard[chosen[-1]]) < NEAR).all(axis=1)
        crowding[is_near] = crowding[is_near].clip(max=1e-6)
        crowding[chosen[-1]] = 0
        for lead in leads if place + 1 < count else ():
            lead.believe(chosen[-1] + 1)
    return np.array(chosen), first


def t_improvement(z: Array, dof: float) -> tuple[Array, Array]:
    """For Student's t, P(z + t > 0) and E max(z + t, 0) (Shah, Wilson and Ghahramani 2014)."""
    errors = Student(dof)
    chance = errors.cdf(z)
    return chance, np.maximum(
        z * chance + (dof + z * z) / (dof - 1) * np.exp(errors.log_density(z)), 0
    )


class _Lead:
    """One candidate's curve at each row, less that at the first row, the incumbent.

    With noise, the incumbent's own value is uncertain too, and a difference allows for that.
    """

    def __init__(self, candidate: Candidate, X: Array, sign: float) -> None:
        self.process, self.target, self.sign = candidate.process, candidate.target, sign
        self.X = candidate.inputs.forward(X)
        given, self.explained = (
            candidate.posterior.predict(self.X),
            candidate.joint.explained(self.X),
        )
        self.prior = self.process.diagonal(self.X)
        variance = given.variance + 1e-14 * self.prior + 1e-100
        # The t process's own predictive: calibration widens it for new rows, and would wander.
        self.dof = float(np.clip(given.n, 3, MOST_DOF))
        self.mean, self.best, self.rounding = given.mean, given.mean[0], 1e-9 * variance
        self.unknown = variance + self.process.noise_variance(self.X)
        self.with_first = self._covariances(0)[1]
        self.variance = variance - 2 * self.with_first + self.with_first[0]
        # The incumbent differs from itself by nothing, yet under noise another run of it is of
        # some use: more than that of a setting which is clearly worse.
        self.variance[(X[0] == X).all(axis=1)] = variance[0] / 100
        self.believed, self.novelty = np.zeros((0, len(X))), np.ones(len(X))

    def expected_improvement(self) -> Array:
        """In the target's units: the chance of one, times the size to expect of it."""
        scale = np.sqrt(np.maximum(self.variance, self.rounding))
        z = self.sign * (self.mean - self.best) / scale
        chance, gain = t_improvement(z.clip(-1e4), self.dof)
        improved = self.target.inverse(self.best + self.sign * scale * gain / chance)
        size = self.sign * (improved - self.target.inverse(np.array(self.best)))
        return self.novelty * chance * size

    def believe(self, row: int) -> None:
        """Takes the curve at this row for known."""
        first, (prior, posterior) = self.with_first, self._covariances(row)
        covariance = posterior - first - first[row] + first[0]
        covariance -= self.believed[:, row] @ self.believed
        if covariance[row] > self.rounding[row]:
            self.believed = np.vstack([self.believed, covariance / np.sqrt(covariance[row])])
            self.variance -= self.believed[-1] ** 2
        self.best = self.sign * max(self.sign * self.best, self.sign * self.mean[row])
        # A setting is worth less if a run could hardly tell it from this one.
        difference = np.maximum(self.prior + self.prior[row] - 2 * prior, 0)
        self.novelty *= difference / (difference + self.unknown)

    def _covariances(self, row: int) -> tuple[Array, Array]:
        """With this row, before and after the data."""
        prior = self.process.matrix(self.X[[row]], self.X)[0]
        return prior, prior - self.explained[:, row] @ self.explained
