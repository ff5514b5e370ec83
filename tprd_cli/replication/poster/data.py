"""Data for the poster's experiment. The poster publishes none, so every choice here is ours."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.datasets.loading import load_arrays


@dataclass(frozen=True)
class Stream:
    """Training rows in their order of arrival, and test rows that are never learned.

    `truth` is the noise-free curve at X_test where that is known, and else y_test.
    """

    X: Array
    y: Array
    X_test: Array
    y_test: Array
    truth: Array
    batch_size: int

    def batches(self) -> Iterator[tuple[Array, Array]]:
        for start in range(0, len(self.y), self.batch_size):
            yield self.X[start : start + self.batch_size], self.y[start : start + self.batch_size]

    def nmse(self, mean: Array) -> float:
        return float(np.mean((mean - self.truth) ** 2) / self.truth.var())


def f1(x: Array) -> Array:
    """A slow wave with one narrow bump."""
    curve: Array = np.sin(x) + 2 * np.exp(-30 * x**2)
    return curve


def f2(x: Array) -> Array:
    """Two peaks of different widths, and a step."""
    curve: Array = _normal(x, 0.6, 0.2) + _normal(x, 0.15, 0.05) + 4.0 * (x > 0.3)
    return curve


def make_stream(name: str, seed: int, test_cells: int = 100) -> Stream:
    rng = np.random.default_rng(seed)
    if name == "f1":
        return _sampled(f1, np.linspace(-2, 2, 81), 0.3, 100, 30, rng)
    if name == "f2":
        return _sampled(f2, np.linspace(0, 1, 51), 0.8, 50, 60, rng)
    cells, y = load_arrays(name)
    X, order = on_sphere(cells), rng.permutation(len(y))
    train, test = order[:9000], order[-test_cells:]
    return Stream(X[train], y[train], X[test], y[test], y[test], 90)


def on_sphere(cells: Array) -> Array:
    """Degrees of latitude and longitude as unit vectors, so that the date line is no edge."""
    lat, lon = np.radians(cells).T
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def _sampled(
    curve: Callable[[Array], Array],
    grid: Array,
    noise: float,
    batches: int,
    size: int,
    rng: np.random.Generator,
) -> Stream:
    x = rng.uniform(grid[0], grid[-1], batches * size)
    y, y_test = (curve(at) + rng.normal(0, noise, len(at)) for at in (x, grid))
    return Stream(x[:, None], y, grid[:, None], y_test, curve(grid), size)


def _normal(x: Array, mean: float, sd: float) -> Array:
    density: Array = np.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))
    return density
