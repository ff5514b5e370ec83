"""Chooses a batch of runs by their expected improvement on the best run so far."""

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.candidate import Candidate
from tprd_cli.core.fit import Fit
from tprd_cli.core.student import Student

MOST_DOF = 50.0  # A Gaussian's tail would underflow, and leave far settings without an order.


def best_batch(
    fit: Fit, incumbent: Array, X: Array, sign: float, count: int
) -> tuple[Indices, Array]:
    """The rows of X to run, and each row's expected improvement as the first of them.

    `sign` is 1 to maximise and −1 to minimise. Each run is chosen as if those before it had come
    out as predicted (Ginsbourger, Le Riche and Carraro 2010), which spreads the batch.
    """
    leads = [
        _Lead(candidate, np.vstack([incumbent, X]), sign) for candidate in fit.mixture.candidates
    ]
    chosen: list[int] = []
    for place in range(min(count, len(X))):
        gains = np.average([lead.expected_improvement() for lead in leads], 0, fit.mixture.weights)[
            1:
        ]
        if not place:
            first = gains.copy()
        gains[chosen] = -np.inf
        chosen.append(int(gains.argmax()))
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
        variance = given.variance + 1e-14 * self.process.diagonal(self.X) + 1e-100
        component = candidate.component(given._replace(variance=variance), self.X)
        self.dof = float(np.clip(component.errors.dof, 2, MOST_DOF))
        self.stretch = component.curve_scale / np.sqrt(variance)
        self.mean, self.best, self.rounding = given.mean, given.mean[0], 1e-9 * variance
        self.with_first = self._covariance(0)
        self.variance = variance - 2 * self.with_first + self.with_first[0]
        self.believed = np.zeros((0, len(X)))

    def expected_improvement(self) -> Array:
        """In the target's units: the chance of one, times the size to expect of it."""
        scale = self.stretch * np.sqrt(np.maximum(self.variance, self.rounding))
        chance, gain = t_improvement(
            (self.sign * (self.mean - self.best) / scale).clip(-1e4), self.dof
        )
        improved = self.target.inverse(self.best + self.sign * scale * gain / chance)
        return chance * self.sign * (improved - self.target.inverse(np.array(self.best)))

    def believe(self, row: int) -> None:
        """Takes the curve at this row for known."""
        first = self.with_first
        covariance = self._covariance(row) - first - first[row] + first[0]
        covariance -= self.believed[:, row] @ self.believed
        if covariance[row] > self.rounding[row]:
            self.believed = np.vstack([self.believed, covariance / np.sqrt(covariance[row])])
            self.variance -= self.believed[-1] ** 2
        self.best = self.sign * max(self.sign * self.best, self.sign * self.mean[row])

    def _covariance(self, row: int) -> Array:
        prior = self.process.matrix(self.X[[row]], self.X)[0]
        covariance: Array = prior - self.explained[:, row] @ self.explained
        return covariance
