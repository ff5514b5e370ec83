"""The benchmarks' data. Every library gets the same standardised arrays."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tprd_cli.datasets.catalogue import NAMES
from tprd_cli.datasets.loading import load_arrays
from tprd_cli.datasets.sources import read_whole
from tprd_cli.encoding.roles import Roles
from tprd_cli.encoding.training import prepare
from tprd_cli.evaluation.splits import CASES, Holdout

TABLES = pd.read_csv(Path(__file__).with_name("tables.csv")).fillna("")
REAL = {table["item"]: table for table in TABLES.to_dict("records")}


def friedman(rng, rows, inputs=10):
    """Friedman (1991): five inputs matter."""
    X = rng.random((rows, inputs))
    a, b, c, d, e = X.T[:5]
    curve = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    return X, curve + rng.normal(size=rows)


def surface(rng, rows):
    """Smooth and noisy, in two dimensions."""
    X = rng.uniform(-3, 3, (rows, 2))
    curve = np.sin(1.5 * X[:, 0]) * np.cos(X[:, 1]) + 0.2 * X[:, 1]
    return X, curve + rng.normal(0, 0.5, rows)


def rough(rng, rows):
    """Detail at every scale, in three dimensions: no few inducing points span it."""
    X = rng.uniform(-3, 3, (rows, 3))
    waves = [np.sin(X @ rng.normal(size=3) * 1.5**k) / 1.3**k for k in range(9)]
    return X, sum(waves) + rng.normal(0, 0.1, rows)


def smooth20(rng, rows):
    """Twenty smooth inputs, all of which matter, and two of which interact."""
    slopes, X = 1.5 * rng.normal(size=20), rng.uniform(-1, 1, (rows, 20))
    return X, np.sin(X) @ slopes + X[:, 0] * X[:, 1] / 2 + rng.normal(0, 0.3, rows)


def linear100(rng, rows):
    slopes, X = 0.4 * rng.normal(size=100), rng.normal(size=(rows, 100))
    return X, X @ slopes + rng.normal(0, 0.5, rows)


def categories(rng, rows, *sizes):
    """An offset for each level of each category, and a curve in one number."""
    X, y = pd.DataFrame({"x": rng.uniform(0, 6, rows)}), rng.normal(0, 0.2, rows)
    for place, size in enumerate(sizes):
        levels = rng.integers(size, size=rows)
        X[f"category {place}"], y = pd.Categorical(levels), y + rng.normal(size=size)[levels]
    return X, y + np.sin(2 * X.x.to_numpy())


SYNTHETIC = {
    "smooth20": smooth20,
    "linear100": linear100,
    "levels100x2": lambda rng, rows: categories(rng, rows, 100, 100),
    "levels200": lambda rng, rows: categories(rng, rows, 200),
    "friedman": friedman,
    "friedman50": lambda rng, rows: friedman(rng, rows, 50),
    "surface": surface,
    "rough": rough,
}


def table(name, rows):
    """Raises an `InputError` for a table that is not on this machine."""
    if name in SYNTHETIC:
        return SYNTHETIC[name](np.random.default_rng(1), rows)
    if name in NAMES:
        return load_arrays(name)
    path = Path(os.environ.get("TPRD_EXTRA_DATA", ""), "bench", f"{name}.csv")
    training = prepare(read_whole(str(path)), Roles())
    return training.X[:, training.X.std(axis=0) > 0], training.y


def usual_splits(rows):
    """The twenty of Hernández-Lobato and Adams (2015), each with a tenth of the rows to test."""
    rng = np.random.RandomState(1)
    return [np.split(rng.choice(rows, rows, replace=False), [round(0.9 * rows)]) for _ in range(20)]


def real_split(name, seed):
    """One of the accuracy benchmark's tables, with its categories one-hot."""
    from accuracy import load

    X, y = load(REAL[name])
    X = pd.get_dummies(X, drop_first=True).to_numpy(dtype=float)
    data = Holdout(None, 0.1).standard_split(X, y, seed)
    varies = data.X.std(axis=0) > 0
    return replace(data, X=data.X[:, varies], X_test=data.X_test[:, varies])


def split(name, rows=None, test_rows=None, outliers=None, seed=1):
    """At most `rows` training rows and a tenth of all to test; with `outliers`, the protocol."""
    if outliers:
        return Holdout(outliers=CASES[outliers]).standard_split(*load_arrays(name), seed)
    if name in REAL:
        return real_split(name, seed)
    total = rows and rows + (test_rows or rows // 9)
    fraction = test_rows / total if test_rows else 0.1
    return Holdout(total, fraction).standard_split(*table(name, total), seed)
