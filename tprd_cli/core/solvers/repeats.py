"""Rows with equal inputs, merged without loss.

Their weighted mean tells all there is about the curve, and the scatter around it is pure noise.
"""

from dataclasses import dataclass

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.solvers.base import (
    Conditional,
    Derivatives,
    Posterior,
    Rows,
    Solution,
    noise_variance,
)


def distinct_rows(X: Array) -> tuple[Indices, Indices]:
    """Where each distinct row first stands, and which of them each row is."""
    keys = np.ascontiguousarray(X).view(f"V{X.itemsize * X.shape[1]}").ravel()
    _, firsts, by_key = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(firsts)  # The order of the table: that of the bytes depends on units.
    return firsts[order], np.argsort(order)[by_key]


class Repeats:
    """`merged` has one row for each distinct input; as a solver, this gives the scatter's part."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        firsts, self.index = distinct_rows(rows.X)
        noise = 1 / np.bincount(self.index, 1 / rows.noise)
        means = noise * np.bincount(self.index, rows.y / rows.noise)
        self.merged = Rows(rows.X[firsts], means, noise)
        self.count = len(rows) - len(means)
        self.scatter = float(((rows.y - means[self.index]) ** 2 / rows.noise).sum())
        self.logdet = float(np.log(rows.noise).sum() - np.log(noise).sum())

    def __call__(self, theta: Array) -> Solution:
        quad = self.scatter / noise_variance(theta)

        def derivatives() -> Derivatives:
            by_noise = np.zeros(len(theta))
            by_noise[-1] = 2.0
            return Derivatives(
                -quad * by_noise, self.count * by_noise, np.diag(2 * quad * by_noise)
            )

        logdet = self.logdet + 2 * self.count * float(theta[-1])
        return Solution(quad, logdet, self.count, derivatives)


@dataclass(frozen=True)
class RepeatsPosterior:
    """A posterior of the merged rows, as one of the original rows."""

    of_merged: Posterior
    repeats: Repeats
    theta: Array

    def predict(self, X: Array) -> Conditional:
        given, scatter = self.of_merged.predict(X), self.repeats(self.theta)
        if self._is_local(given):
            return given
        return given._replace(quad=given.quad + scatter.quad, n=given.n + scatter.n)

    def _is_local(self, given: Conditional) -> bool:
        """The scatter of the whole table has no place in the q of one neighbourhood."""
        return given.n < len(self.repeats.merged) - 1

    def leave_one_out(self) -> Conditional:
        """Leaves out all of a row's repeats, then takes the others back in."""
        rows, index = self.repeats.rows, self.repeats.index
        merged, apart = self.repeats.merged[index], self.of_merged.leave_one_out()
        mean, variance = apart.mean[index], apart.variance[index]
        sigma2, scatter = noise_variance(self.theta), self.repeats(self.theta)
        noise, merged_noise = sigma2 * rows.noise, sigma2 * merged.noise

        quad = np.broadcast_to(apart.quad, apart.mean.shape)[index]
        whole = quad + scatter.quad + (merged.y - mean) ** 2 / (variance + merged_noise)
        variance = variance / (1 + variance * (1 / merged_noise - 1 / noise).clip(0))
        mean = mean + variance * ((merged.y - mean) / merged_noise - (rows.y - mean) / noise)
        if self._is_local(apart):
            return Conditional(mean, variance, quad, apart.n)
        quad = np.maximum(whole - (rows.y - mean) ** 2 / (variance + noise), 0.0)
        return Conditional(mean, variance, quad, apart.n + scatter.n)
