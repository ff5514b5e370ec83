"""The errors' own distribution, learned from leave-one-out errors: tails, skew and varying size."""

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.likelihoods import Gaussian
from tprd_cli.core.prediction import Component
from tprd_cli.core.solvers.base import Conditional
from tprd_cli.core.student import Student, skew_t_log_kernel, t_log_normaliser

# The priors. Each degree of freedom is as likely, and each skew holds for either sign.
DOFS = (2.5, 4.0, 8.0, 40.0)
SKEWS = {0.0: 0.6, 0.3: 0.1, 0.7: 0.04, 1.2: 0.03, 1.8: 0.03}
# Prior sds for the log variance's dependence on the predicted mean, and on all inputs together.
STRENGTHS = np.array([(1e-3, 1e-3), (0.5, 1e-3), (0.5, 0.4), (0.5, 1.5)])

WORKING_DOF = 6.0  # of the errors while their size is regressed, so that no one row decides it
MOST_COLUMNS = 50  # With more, the size depends on the predicted mean alone.
MOST_ROWS = 5000


@dataclass(frozen=True)
class Calibration:
    """An error is `errors` times the process's own sd, times exp(features·coefficients/2).

    Curve variance above `familiar` comes from being far from the data. Quiet rows say nothing of
    that, so it is never scaled by less than the constant's factor.
    """

    errors: Student
    coefficients: Array
    familiar: float = np.inf
    least: float = 0.0  # factor

    @property
    def nu(self) -> float:
        return self.errors.dof

    def factor(self, mean: Array, X: Array) -> Array:
        constant, linear, square = self.coefficients[0], *self.coefficients[1:].reshape(2, -1)
        squashed = _squashed(mean, X[:, : len(linear) - 1])
        factor: Array = np.exp(
            (constant + squashed @ linear + _centred_square(squashed) @ square) / 2
        )
        return factor.clip(self.least)

    def predictive(self, given: Conditional, noise: Array, X: Array) -> Component:
        gaussian = Gaussian().predictive(given, noise, X)
        scaled = gaussian.scaled(factor := self.factor(given.mean, X), self.errors)
        lacking = np.maximum(np.exp(self.coefficients[0]) - factor**2, 0.0)
        far = np.sqrt(lacking * np.maximum(given.variance - self.familiar, 0.0))
        return replace(scaled, curve_scale=np.hypot(scaled.curve_scale, far))


class Calibrated(NamedTuple):
    """The log evidence is over that of Gaussian errors; `of_size` is the varying size's part."""

    calibration: Calibration
    evidence: float
    of_size: float


def calibrate(errors: Array, mean: Array, X: Array, inflation: float, is_known: bool) -> Calibrated:
    """From standardised leave-one-out errors. New errors have `inflation` times their variance.

    Where the noise `is_known` from error bars, they are never taken to be smaller than stated.
    """
    rows = np.arange(len(errors))
    if len(rows) > MOST_ROWS:
        rows = np.random.default_rng(0).choice(rows, MOST_ROWS, replace=False)
    errors, squares = errors[rows], errors[rows] ** 2 + 1e-12
    squashed = _squashed(mean[rows], X[rows, : X.shape[1] * (X.shape[1] <= MOST_COLUMNS)])
    features = np.hstack([np.ones((len(rows), 1)), squashed, _centred_square(squashed)])
    coefficients, cost, of_size = _regress_size(squares, features)
    ln_variance = features @ coefficients
    shape, scale, evidence = _shape(errors * np.exp(-ln_variance / 2))
    coefficients[0] += np.log(scale**2 * inflation)
    gaussian = -len(rows) / 2 * (np.log(2 * np.pi * squares.mean()) + 1)
    evidence += -ln_variance.sum() / 2 - cost - gaussian
    return Calibrated(
        Calibration(shape, coefficients, least=is_known / shape.sd), evidence, of_size
    )


def _squashed(mean: Array, X: Array) -> Array:
    """Standardised values, bent to stay within ±2, so that the size has bounds beyond the data."""
    values = np.column_stack([mean, X])
    values /= np.sqrt(0.5 + values**2 / 4)
    return values


def _centred_square(squashed: Array) -> Array:
    return (squashed**2 - 1) / 2


def _regress_size(squares: Array, features: Array) -> tuple[Array, float, float]:
    """Ridge regressions of the log variance by Fisher scoring, averaged by their evidence.

    Gives the coefficients, what they cost in nats, and their evidence over a constant size.
    """
    count, nu = features.shape[1], WORKING_DOF
    columns = count // 2 - 1
    of_inputs = np.repeat(STRENGTHS[:, 1:] / np.sqrt(max(columns, 1)), columns, axis=1)
    sds = np.hstack([np.full((len(STRENGTHS), 1), 100.0), *[STRENGTHS[:, :1], of_inputs] * 2])
    precisions = sds**-2
    information = features.T @ features * (nu / (nu + 3) / 2) + precisions[:, None] * np.eye(count)
    covariance, coefficients = np.linalg.inv(information), np.zeros_like(sds)
    coefficients[:, 0] = 2 * np.log(np.sqrt(squares).mean())
    for _ in range(5):
        z = squares * np.exp(-coefficients @ features.T)
        gradient = ((nu + 1) * z / (nu + z) - 1) @ features / 2 - precisions * coefficients
        coefficients += (covariance @ gradient[..., None])[..., 0]
    ln_variance = coefficients @ features.T
    misfit = (ln_variance + (nu + 1) * np.log1p(squares * np.exp(-ln_variance) / nu)).sum(axis=1)
    cost = np.linalg.slogdet(information)[1] + (
        precisions * coefficients**2 - np.log(precisions)
    ).sum(1)
    weights, evidence = _posterior(-(misfit + cost - misfit[0] - cost[0]) / 2 - np.log(len(cost)))
    gain = float(weights @ (misfit[0] - misfit)) / 2
    return weights @ coefficients, gain - evidence, max(evidence, 0.0)


def _shape(errors: Array) -> tuple[Student, float, float]:
    """The posterior mean over a grid of skewed t's, its scale, and the log evidence."""
    dof, skew, shift, mean_size, normaliser, ln_prior = _grid()
    scales = (np.abs(errors).mean() + 1e-6) / mean_size
    kernels = skew_t_log_kernel(
        errors / scales[:, None] + shift[:, None], dof[:, None], skew[:, None]
    )
    weights, evidence = _posterior(
        kernels.sum(1) - len(errors) * (normaliser + np.log(scales)) + ln_prior
    )
    shape = Student(1 / float(weights @ (1 / dof)), float(weights @ skew))
    return shape, float(weights @ scales), evidence


@cache
def _grid() -> Array:
    """For each shape: its dof, skew, shift, mean absolute value, normaliser and log prior."""
    z, shapes = np.sinh(np.linspace(-10, 10, 2001)), []
    for dof in DOFS:
        for skew in sorted({*SKEWS, *(-skew for skew in SKEWS)}):
            shape, ln_prior = Student(dof, skew), np.log(SKEWS[abs(skew)] / len(DOFS))
            mean_size = np.trapezoid(np.abs(z) * np.exp(shape.log_density(z)), z)
            shapes.append((dof, skew, shape.shift, mean_size, t_log_normaliser(dof, 1), ln_prior))
    return np.array(shapes).T


def _posterior(log_joint: Array) -> tuple[Array, float]:
    """The normalised weights, and the logarithm of their sum."""
    evidence = float(np.logaddexp.reduce(log_joint))
    return np.exp(log_joint - evidence), evidence
