"""Rows with equal inputs, merged without loss.

Their weighted mean tells all there is about the curve, and the scatter around it is pure noise.
"""

from dataclasses import dataclass

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.covariance import Process
from tprd_cli.core.solvers.base import ALL, Conditional, Derivatives, Posterior, Rows, Solution


def distinct_rows(X: Array) -> tuple[Indices, Indices]:
    """Where each distinct row first stands, and which of them each row is."""
    # Usually all rows differ, which is much quicker to see from one mixture of their columns.
    ordered = np.sort(sum(column / (X.shape[1] + j**0.5) for j, column in enumerate(X.T)))
    if (ordered[1:] > ordered[:-1]).all():
        return np.arange(len(X)), np.arange(len(X))
    cells = np.ascontiguousarray(np.where(np.isnan(X), np.inf, X + 0.0))
    keys = cells.view(f"V{X.itemsize * X.shape[1]}").ravel()
    _, firsts, by_key = np.unique(keys, return_index=True, return_inverse=True)
    # Keep the table's order, because that of the bytes depends on units.
    order = np.argsort(firsts)
    return firsts[order], np.argsort(order)[by_key]


class Repeats:
    """`merged` has one row for each distinct input; as a solver, this gives the scatter's part."""

    def __init__(self, rows: Rows) -> None:
        self.rows = self.merged = rows
        firsts = self.index = np.arange(len(rows))
        if rows.known_noise is None:  # Otherwise the weights would depend on the learned noise.
            firsts, self.index = distinct_rows(rows.X)
        self.count = len(rows) - len(firsts)
        if not self.count:
            return
        noise = 1 / np.bincount(self.index, 1 / rows.relative_noise)
        means = noise * np.bincount(self.index, rows.y / rows.relative_noise)
        self.merged = Rows(rows.X[firsts], means, noise)
        dofs = np.bincount(self.index) - 1
        scatter = np.bincount(self.index, (rows.y - means[self.index]) ** 2 / rows.relative_noise)
        self.X, self.dofs, self.scatter = self.merged.X[dofs > 0], dofs[dofs > 0], scatter[dofs > 0]
        self.logdet = float(np.log(rows.relative_noise).sum() - np.log(noise).sum())

    def __call__(self, process: Process) -> Solution:
        noise = process.noise_variance(self.X)
        quads = self.scatter / noise

        def derivatives() -> Derivatives:
            by_kernel = np.zeros((len(self.X), len(process.kernel_theta)))
            slopes = np.hstack([by_kernel, process.noise_slopes(self.X)])
            return Derivatives(-quads @ slopes, self.dofs @ slopes, slopes.T * quads @ slopes)

        logdet = self.logdet + float(self.dofs @ np.log(noise))
        return Solution(float(quads.sum()), logdet, self.count, derivatives)

    def with_scatter(self, given: Conditional, process: Process) -> Conditional:
        """q takes in the scatter too."""
        if not self.count or self.is_local(given):
            return given
        scatter = self(process)
        return given._replace(quad=given.quad + scatter.quad, n=given.n + scatter.n)

    def is_local(self, given: Conditional) -> bool:
        """Whether q is a neighbourhood's, to which the whole table's scatter must not be added."""
        # A fold or a subset has over a third of the rows, and a neighbourhood far fewer.
        return 3 * given.n < len(self.merged) - 1

    def spread(self, given: Conditional, process: Process) -> Conditional:
        """From one for each merged row to one for each original row."""
        mean, variance, quad = (each[self.index] for each in np.broadcast_arrays(*given[:3]))
        return self.with_scatter(Conditional(mean, variance, quad, given.n), process)


@dataclass(frozen=True)
class RepeatsPosterior:
    """A posterior of the merged rows, as one of the original rows."""

    of_merged: Posterior
    repeats: Repeats
    process: Process

    def mean(self, X: Array) -> Array:
        return self.of_merged.mean(X)

    def predict(self, X: Array) -> Conditional:
        return self.repeats.with_scatter(self.of_merged.predict(X), self.process)

    def leave_one_out(self, which: Indices | slice = ALL) -> Conditional:
        """Leaves out all of a row's repeats, then takes the others back in."""
        rows, index = self.repeats.rows[which], self.repeats.index[which]
        merged, apart = self.repeats.merged[index], self.of_merged.leave_one_out()
        mean, variance = apart.mean[index], apart.variance[index]
        noise, merged_noise = rows.noise(self.process), merged.noise(self.process)
        scatter = self.repeats(self.process)

        quad = np.broadcast_to(apart.quad, apart.mean.shape)[index]
        whole = quad + scatter.quad + (merged.y - mean) ** 2 / (variance + merged_noise)
        variance = variance / (1 + variance * (1 / merged_noise - 1 / noise).clip(0))
        mean = mean + variance * ((merged.y - mean) / merged_noise - (rows.y - mean) / noise)
        if self.repeats.is_local(apart):
            return Conditional(mean, variance, quad, apart.n)
        quad = np.maximum(whole - (rows.y - mean) ** 2 / (variance + noise), 0.0)
        return Conditional(mean, variance, quad, apart.n + scatter.n)
