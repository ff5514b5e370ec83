"""The paper's protocol: subset, split, standardise, corrupt (Tang et al. 2016, section 4)."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.scaling import Scale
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

    def corrupt(self, y: Array, rng: np.random.Generator) -> tuple[Array, NDArray[np.bool_]]:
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
    """Training and test rows, in units of the clean training rows' mean and sd."""

    X: Array
    y: Array
    X_test: Array
    y_test: Array
    corrupted: NDArray[np.bool_]  # per training row
    rows: Indices  # where the training rows stand in the data
    test_rows: Indices
    target: Scale
    groups: Indices

    def without_outliers(self) -> "Split":
        """What an oracle that knows the corrupted rows would train on."""
        keep = ~self.corrupted
        return replace(
            self,
            X=self.X[keep],
            y=self.y[keep],
            rows=self.rows[keep],
            corrupted=self.corrupted[keep],
        )


@dataclass(frozen=True)
class Protocol:
    """The defaults are the paper's. A seed picks the same rows whatever the outliers."""

    subset: int | None = 400
    test_fraction: float = 0.2
    outliers: Outliers = CASES["clean"]

    def __post_init__(self) -> None:
        if not 0 < self.test_fraction < 1:
            raise SettingError(
                f"--test-fraction must be between 0 and 1, not {self.test_fraction:g}."
            )

    def split(self, X: Array, y: Array, seed: int, groups: Indices | None = None) -> Split:
        """Columns that share one of `groups` are a category's indicators, and stay as they are."""
        rng = np.random.default_rng(seed)
        chosen = rng.permutation(len(y))[: self.subset]
        n_test = max(1, round(self.test_fraction * len(chosen)))
        test, train = chosen[:n_test], chosen[n_test:]
        if len(train) < 2:
            raise InputError(
                f"Testing on {n_test} of {len(chosen)} rows leaves fewer than 2 to learn from."
            )
        groups = np.arange(X.shape[1]) if groups is None else groups
        X_train, X_test, target = X[train], X[test], Scale.of(y[train])
        for j in np.flatnonzero(np.bincount(groups)[groups] == 1):
            scale = Scale.of(X_train[:, j])
            X_train[:, j], X_test[:, j] = scale.apply(X_train[:, j]), scale.apply(X_test[:, j])
        y_train, corrupted = self.outliers.corrupt(target.apply(y[train]), rng)
        return Split(
            X=X_train,
            y=y_train,
            X_test=X_test,
            y_test=target.apply(y[test]),
            corrupted=corrupted,
            rows=train,
            test_rows=test,
            target=target,
            groups=groups,
        )
