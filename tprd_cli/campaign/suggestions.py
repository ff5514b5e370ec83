"""The predicted best setting, and the runs that promise most."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Integral

import numpy as np
import pandas as pd

from tprd_cli.campaign.factors import Factor, factors_of
from tprd_cli.campaign.space import Range, given_ranges, usual_range
from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.fit import Fit
from tprd_cli.core.improvement import best_batch
from tprd_cli.core.joint import with_joint
from tprd_cli.core.solvers.repeats import distinct_rows
from tprd_cli.core.threads import one_thread
from tprd_cli.encoding.encoding import Encoding
from tprd_cli.encoding.remarks import Remarks
from tprd_cli.errors import InputError, SettingError
from tprd_cli.notes import note
from tprd_cli.reading.frames import as_table
from tprd_cli.reading.table import Table
from tprd_cli.wording import counted

MAX_COUNT = 400
RANDOM, NEAR = 100, 40  # settings tried for each input: anywhere, and then near the best
RADII = (0.2, 0.08, 0.03, 0.01)  # of a range
BEST_ROWS, SEEN_ROWS = 5, 2000
POOL = 2000  # of a long list of candidates, those that compete for the batch

Choose = Callable[[Array, int], tuple[Indices, Array]]
"""From settings and a count to the places of those to run, and to the merit of each."""


@dataclass(frozen=True)
class Campaign:
    """`sign` is 1 to maximise the target and −1 to minimise it. Settings come back as tables."""

    fit: Fit
    encoding: Encoding
    sign: float
    ranges: Sequence[tuple[str, object]]
    candidates: Table | None = None
    seed: int = 0

    def optimum(self) -> Table:
        def choose(X: Array, count: int) -> tuple[Indices, Array]:
            merits = self.sign * self.fit.predict(X).mean
            return np.array([merits.argmax()]), merits

        return self._chosen(choose)

    def next_runs(self, count: int) -> Table:
        if not isinstance(count, Integral) or not 1 <= count <= MAX_COUNT:
            raise SettingError(
                f"The count must be a whole number from 1 to {MAX_COUNT}, not {count}."
            )
        joint, incumbent = with_joint(self.fit), self._X(self._best_rows[:1])
        runs = self._chosen(partial(best_batch, joint, incumbent, self.sign), count)
        if len(runs) < count:
            note(f"Found only {counted(len(runs), 'distinct setting')} to choose from.")
        return runs

    def _chosen(self, choose: Choose, count: int = 1) -> Table:
        with one_thread():
            if self.candidates is not None:
                return self._picked(self.candidates, choose, count)
            shares = self._searched(choose, count)
        pairs = zip(self._space, shares.T, strict=True)
        cells = {r.factor.column.name: r.factor.cells(r.values(own)) for r, own in pairs}
        return as_table(pd.DataFrame(cells))

    def _searched(self, choose: Choose, count: int) -> Array:
        """A random search, in ever smaller neighbourhoods of the best settings so far."""
        rng, inputs = np.random.default_rng(self.seed), len(self._space)
        size = min(inputs, 10) + count // 8
        # Some lie on the borders, where a trend has its optimum.
        shares, centres = rng.uniform(-0.05, 1.05, (RANDOM * size, inputs)), self._best_rows
        for radius in RADII:
            near = centres[rng.integers(len(centres), size=NEAR * (size + 2))]
            near += radius * rng.standard_t(4, near.shape) * (rng.random(near.shape) < 4 / inputs)
            shares = np.vstack([shares, centres, near]).clip(0, 1)
            X = self._X(shares)
            distinct = distinct_rows(X)[0]
            chosen, merits = choose(X[distinct], count)
            centres, shares = shares[distinct[chosen]], shares[distinct[np.argsort(-merits)[:10]]]
        return centres

    def _picked(self, table: Table, choose: Choose, count: int) -> Table:
        rows, X = self._allowed
        chunks = np.array_split(np.arange(len(X)), len(X) // POOL + 1)
        pool = chunks[0]
        if chunks[1:]:
            merits = np.concatenate([choose(X[chunk], 1)[1] for chunk in chunks])
            pool = np.argsort(-merits, kind="stable")[:POOL]
        return table.take(rows[pool[choose(X[pool], count)[0]]])

    @cached_property
    def _allowed(self) -> tuple[Indices, Array]:
        """The candidates that are complete, distinct and within the given ranges."""
        table, remarks = self.candidates, Remarks()
        assert table is not None
        strict = self.encoding.without_gaps()
        X, usable = strict.encode(table, remarks)
        remarks.report()
        allowed = np.all(
            [np.ones(len(X), bool), *(r.admits(X) for r in self._given.values())], axis=0
        )
        if not allowed.any():
            raise InputError(f"{table.origin.name} has no complete row within the ranges.")
        firsts = distinct_rows(X[allowed])[0]
        return np.flatnonzero(usable)[allowed][firsts], X[allowed][firsts]

    @cached_property
    def _factors(self) -> list[Factor]:
        return factors_of(self.fit, self.encoding)

    @cached_property
    def _given(self) -> dict[int, Range]:
        return given_ranges(self._factors, self.encoding, self.ranges)

    @cached_property
    def _space(self) -> list[Range]:
        return [self._given.get(place) or usual_range(f) for place, f in enumerate(self._factors)]

    @cached_property
    def _best_rows(self) -> Array:
        """The shares of the runs that seem best, once they are moved into the ranges."""
        rows = np.arange(len(self.fit.y))[:: -int(self.sign)][:SEEN_ROWS]  # They are sorted by y.
        shares = np.column_stack([r.shares(r.factor.values[rows]) for r in self._space])
        merits = self.sign * self.fit.predict(self._X(shares)).mean
        return shares[np.argsort(-merits, kind="stable")[:BEST_ROWS]]

    def _X(self, shares: Array) -> Array:
        values = [r.values(own) for r, own in zip(self._space, shares.T, strict=True)]
        return self.encoding.expand_factors(np.column_stack(values))


def sign_of(maximize: bool, minimize: bool, dashes: str = "") -> float:
    if bool(maximize) == bool(minimize):
        raise SettingError(f"Choose one of {dashes}maximize and {dashes}minimize.")
    return 1.0 if maximize else -1.0
