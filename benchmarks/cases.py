"""The benchmarks' data. Every library gets the same standardised arrays."""

import os
from pathlib import Path

import numpy as np

from tprd_cli.datasets.catalogue import NAMES
from tprd_cli.datasets.loading import load_arrays
from tprd_cli.datasets.sources import read_whole
from tprd_cli.encoding.roles import Roles
from tprd_cli.encoding.training import prepare
from tprd_cli.evaluation.splits import CASES, Holdout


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


SYNTHETIC = {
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


def split(name, rows=None, test_rows=None, outliers=None, seed=1):
    """At most `rows` training rows and a tenth of all to test; with `outliers`, the protocol."""
    if outliers:
        return Holdout(outliers=CASES[outliers]).standard_split(*load_arrays(name), seed)
    total = rows and rows + (test_rows or rows // 9)
    fraction = test_rows / total if test_rows else 0.1
    return Holdout(total, fraction).standard_split(*table(name, total), seed)
