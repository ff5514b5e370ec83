"""Partial dependence (Friedman 2001): the mean prediction over the table, with some inputs set."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from tprd_cli.core.arrays import Array, Indices, Mask
from tprd_cli.core.candidate import Candidate
from tprd_cli.core.fit import Fit
from tprd_cli.core.joint import with_joint
from tprd_cli.core.solvers.base import Conditional

BACKGROUND, OVERALL, BANDED = 300, 2000, 80  # rows
PAIRED_INPUTS = 6


@dataclass(frozen=True)
class Dependence:
    """Averages over a background: a sample of the rows, evenly spread over the sorted targets."""

    fit: Fit

    def mean(self, columns: Mask, values: Array) -> Array:
        """One for each row of `values`, which replace these columns."""
        means = [
            self._moved(candidate, given, columns, values)[0] for candidate, given in self._givens
        ]
        mean: Array = np.average(means, 0, self.fit.mixture.weights).mean(axis=1)
        return mean

    def effect(self, columns: Mask, values: Array, places: Array) -> tuple[Array, Array]:
        """The mean and its sd. `places` gives each row's own place among the `values`."""
        if columns.all():  # There is nothing to average over.
            prediction = self.fit.predict(values)
            return prediction.mean, prediction.curve_sd
        weights, rows = self.fit.mixture.weights, self._rows(BACKGROUND)
        found = [
            self._moved(candidate, given, columns, values) for candidate, given in self._givens
        ]
        means = np.array([mean for mean, _ in found])
        by_row, own = np.average(means, 0, weights), means.mean(axis=2)
        mean = by_row.mean(axis=1)
        sds = [
            self._sd(candidate, columns, values, gains)
            for candidate, (_, gains) in zip(self._joint.mixture.candidates, found, strict=True)
        ]
        sd = np.hypot.reduce(np.sqrt(weights)[:, None] * np.hypot(sds, own - mean))
        if len(rows) == self.fit.leader.kept.sum():
            return mean, sd
        # What the other inputs add to a row is known for many more rows: a control variate.
        # Each value has a slope of its own on it, since inputs may multiply and not add.
        every, of_rows, unit = self._rows(OVERALL), np.arange(len(values)), self.fit.spread
        overall = np.mean(self._overall - np.interp(places[every], of_rows, mean))
        control = (self._own - np.interp(places[rows], of_rows, mean) - overall) / unit
        design = np.column_stack([np.ones(len(rows)), control - control.mean()])
        line = np.linalg.lstsq(design, by_row.T / unit, rcond=1e-8)[0]
        scatter = (by_row.T / unit - design @ line).std(axis=0)
        error = unit * scatter * math.sqrt(1 / len(rows) - 1 / len(every))
        return mean - unit * line[1] * control.mean(), np.hypot(sd, error)

    def strongest_pair(self) -> tuple[int, int, float] | None:
        """Two inputs, and the sd of what their separate effects leave, in sds of the target."""
        fit, rng = self.fit, np.random.default_rng(0)
        likeliest = np.argsort(-fit.relevance[: fit.task.inputs], kind="stable")[:PAIRED_INPUTS]
        sample, others = fit.X[rng.integers(len(fit.X), size=(2, BACKGROUND))]

        def shuffled(*inputs: int) -> Array:
            return (
                fit.predict(np.where(np.isin(fit.input_of, inputs), others, sample)).mean
                / fit.spread
            )

        base, alone = (
            shuffled(),
            {number: shuffled(number) for number in sorted(likeliest.tolist())},
        )
        pairs = [
            (a, b, math.sqrt(np.mean((shuffled(a, b) - alone[a] - alone[b] + base) ** 2) / 4))
            for a, b in combinations(alone, 2)
        ]
        return max(pairs, key=lambda pair: pair[2], default=None)

    def _rows(self, count: int) -> Indices:
        kept = np.flatnonzero(self.fit.leader.kept)
        count = min(count, len(kept))
        return kept[((np.arange(count) + 0.5) * len(kept) / count).astype(np.intp)]

    def _X(self, count: int) -> Array:
        """Each row moves to a new group of its own, so that effects are the whole population's."""
        X = self.fit.X[self._rows(count)]
        X[:, self.fit.task.columns.stop :] = np.linspace(0.4, 0.6, len(X))[:, None]
        return X

    @cached_property
    def _background(self) -> Array:
        return self._X(BACKGROUND)

    @cached_property
    def _own(self) -> Array:
        return self.fit.predict(self._background).mean

    @cached_property
    def _overall(self) -> Array:
        return self.fit.predict(self._X(OVERALL)).mean

    @cached_property
    def _joint(self) -> Fit:
        return with_joint(self.fit)

    @cached_property
    def _givens(self) -> list[tuple[Candidate, Conditional]]:
        candidates = self.fit.mixture.candidates
        return [(c, c.posterior.predict(c.inputs.forward(self._background))) for c in candidates]

    def _settings(self, candidate: Candidate, columns: Mask, values: Array) -> Array:
        X = np.tile(self._background, (len(values), 1))
        X[:, columns] = np.repeat(values, len(self._background), axis=0)
        return candidate.inputs.forward(X)

    def _moved(
        self, candidate: Candidate, given: Conditional, columns: Mask, values: Array
    ) -> tuple[Array, Array]:
        """The means, and their slopes by the standardised curve, for each value and row.

        A variance is costly and hardly moves a mean, so each row keeps that of its own place.
        """
        X = self._settings(candidate, columns, values)
        variance, quad = (np.resize(each, len(X)) for each in (given.variance + 1e-30, given.quad))
        moved = Conditional(candidate.posterior.mean(X), variance, quad, given.n)
        component = candidate.component(moved, X)
        curve = component.curve
        gains = curve.moments(curve.scale)[1] / np.sqrt(variance)
        means = component.moments(component.scale)[0].clip(*self.fit.mixture.bounds)
        return means.reshape(len(values), -1), gains.reshape(len(values), -1)

    def _sd(self, candidate: Candidate, columns: Mask, values: Array, gains: Array) -> Array:
        """Of the average over the background, to first order."""
        sds, some = [], slice(None, None, len(self._background) // BANDED + 1)
        settings = np.split(self._settings(candidate, columns, values), len(values))
        for X, gain in zip(settings, gains[:, some], strict=True):
            size = gain.max() or 1.0
            X, mix = X[some], gain / size / len(gain)
            explained = candidate.joint.explained(X, mix[:, None])
            variance = mix @ candidate.process.matrix(X, X) @ mix - np.vdot(explained, explained)
            sds.append(size * math.sqrt(max(variance, 0.0)))
        return np.array(sds)
