"""The paper's protocol: subset, split, corrupt (Tang et al. 2016, section 4)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tprd_cli.core.arrays import Array, Indices, Mask
from tprd_cli.core.units import InputUnits, TargetUnits
from tprd_cli.errors import InputError, SettingError

# What becomes of the chosen values of a standardised target.
CORRUPTIONS: dict[str, Callable[[Array, np.random.Generator], Array]] = {
    "shift": lambda y, rng: y + 3 * rng.choice([-1, 1], len(y)),  # section 4.5
    "one-sided": lambda y, rng: y + 3,
    "replace": lambda y, rng: rng.uniform(-4, 4, len(y)),
    "random-size": lambda y, rng: y + rng.uniform(2, 10, len(y)) * rng.choice([-1, 1], len(y)),
    "typo": lambda y, rng: y + 1000 * rng.choice([-1, 1], len(y)),
}


@dataclass(frozen=True)
class Outliers:
    """A share of the rows, at least one unless it is zero, and what is done to them."""

    fraction: float = 0.0
    kind: str = "shift"

    def __post_init__(self) -> None:
        if not 0 <= self.fraction <= 0.5:
            raise SettingError(f"--outliers must be from 0 to 0.5, not {self.fraction:g}.")

    def corrupt(self, y: Array, rng: np.random.Generator) -> tuple[Array, Mask]:
        """The corrupted target, and which of its rows changed."""
        count = max(1, round(self.fraction * len(y))) if self.fraction else 0
        chosen = rng.permutation(len(y)) < count
        corrupted = y.copy()
        corrupted[chosen] = CORRUPTIONS[self.kind](y[chosen], rng)
        return corrupted, chosen


CASES = {
    "clean": Outliers(),
    "5% at ±3σ": Outliers(0.05),
    "15% one-sided": Outliers(0.15, "one-sided"),
    "10% replaced": Outliers(0.10, "replace"),
    "10% at 2σ to 10σ": Outliers(0.10, "random-size"),
    "one at 1000σ": Outliers(1e-9, "typo"),
}


@dataclass(frozen=True)
class Split:
    """Where the training and the test rows stand in the data, and the targets to train on."""

    rows: Indices
    test_rows: Indices
    y: Array
    corrupted: Mask  # for each training row
    units: TargetUnits  # of the clean training targets


@dataclass(frozen=True)
class StandardSplit:
    """A split's arrays as the paper has them: in units of the clean training rows' mean and sd."""

    X: Array
    y: Array
    X_test: Array
    y_test: Array
    corrupted: Mask
    test_rows: Indices

    def without_outliers(self) -> Self:
        """What an oracle that knows the corrupted rows would train on."""
        keep = ~self.corrupted
        return replace(self, X=self.X[keep], y=self.y[keep], corrupted=self.corrupted[keep])


@dataclass(frozen=True)
class Holdout:
    """The defaults are the paper's. A seed picks the same rows whatever the outliers."""

    subset: int | None = 400
    test_fraction: float = 0.2
    outliers: Outliers = CASES["clean"]
    fixed: tuple[Indices, Indices] | None = None  # the test and the training rows, if not random

    def __post_init__(self) -> None:
        if not 0 < self.test_fraction < 1:
            raise SettingError(
                f"--test-fraction must be between 0 and 1, not {self.test_fraction:g}."
            )

    def stretches(self, times: Array, count: int) -> list[Self]:
        """The last `test_fraction` of the times in stretches, each after its training rows."""
        levels = np.unique(times)
        last = levels[len(levels) - round(self.test_fraction * len(levels)) :]
        if len(last) < 2:
            raise InputError(
                f"The last {self.test_fraction:.0%} of {len(levels)} times are too few to test on."
            )
        return [
            replace(
                self, fixed=(np.flatnonzero(np.isin(times, own)), np.flatnonzero(times < own[0]))
            )
            for own in np.array_split(last, min(count, len(last)))
        ]

    def split(self, y: Array, seed: int, labels: Indices | None = None) -> Split:
        """Rows with equal `labels` stay together, but not in the paper's protocol."""
        rng = np.random.default_rng(seed)
        chosen = rng.permutation(len(y))[: self.subset]
        n_test = max(1, round(self.test_fraction * len(chosen)))
        if labels is not None and not self.subset:
            count = int(labels.max()) + 1
            is_test = rng.permutation(count)[labels] < max(1, round(self.test_fraction * count))
            chosen, n_test = np.argsort(~is_test, kind="stable"), int(is_test.sum())
        test, train = self.fixed or (chosen[:n_test], chosen[n_test:])
        if len(train) < 2:
            raise InputError(
                f"Testing on {len(test)} of {len(chosen)} rows leaves fewer than 2 to learn from."
            )
        units = TargetUnits.of(y[train])
        changed, corrupted = self.outliers.corrupt(units.forward(y[train]), rng)
        targets = np.where(corrupted, units.inverse(changed), y[train])
        return Split(train, test, targets, corrupted, units)

    def standard_split(self, X: Array, y: Array, seed: int) -> StandardSplit:
        split = self.split(y, seed)
        inputs, target = InputUnits.of(X[split.rows], np.arange(X.shape[1])), split.units
        train = inputs.forward(X[split.rows]), target.forward(split.y)
        test = inputs.forward(X[split.test_rows]), target.forward(y[split.test_rows])
        return StandardSplit(*train, *test, split.corrupted, split.test_rows)
