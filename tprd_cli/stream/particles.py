"""Moving and resampling a cloud of hyperparameters, one particle to a row."""

import numpy as np

from tprd_cli.core.arrays import Array, Indices

DISCOUNT = 0.95  # δ
SHRINK = (3 * DISCOUNT - 1) / (2 * DISCOUNT)  # b


def scatter(theta: Array, count: int, spread: float, rng: np.random.Generator) -> Array:
    """Particles whose mean is θ."""
    jitter = spread * rng.standard_normal((count, len(theta)))
    thetas: Array = theta + (jitter - jitter.mean(axis=0))
    return thetas


def move(thetas: Array, rng: np.random.Generator, floor: float = 0.0) -> Array:
    """Kernel smoothing: θ ← bθ + (1 − b)θ̄ + N(0, (1 − b²)(Σ + floor²·I))."""
    mean = thetas.mean(axis=0)
    count = len(thetas)
    # Mixing the deviations draws from their covariance Σ even when it is singular.
    jitter = rng.standard_normal((count, count)) @ (thetas - mean) / np.sqrt(count)
    jitter += floor * rng.standard_normal(thetas.shape)
    moved: Array = SHRINK * thetas + (1 - SHRINK) * mean + np.sqrt(1 - SHRINK**2) * jitter
    return moved


def normalise(log_weights: Array) -> Array:
    weights: Array = np.exp(log_weights - log_weights.max())
    return weights / float(weights.sum())


def resample(weights: Array, rng: np.random.Generator) -> Indices:
    """Systematic resampling: each particle's number of children is within one of N·weight."""
    positions = (rng.random() + np.arange(len(weights))) / len(weights)
    return np.searchsorted(np.cumsum(weights[:-1]), positions, side="right")
