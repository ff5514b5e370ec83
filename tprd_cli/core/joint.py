"""The joint distribution of several predictions: their covariance, and draws from it."""

import math
from collections.abc import Iterator

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.candidate import Candidate
from tprd_cli.core.fit import Fit
from tprd_cli.core.inducing import pivoted_cholesky
from tprd_cli.core.likelihoods import StudentT
from tprd_cli.core.prediction import Component, Prediction
from tprd_cli.core.student import NODES, WEIGHTS

JOINT_ROWS = 1500


def with_joint(fit: Fit) -> Fit:
    """The fit itself, or else one to a sample of its rows, which is less sure than it."""
    if all(candidate.has_joint for candidate in fit.mixture.candidates):
        return fit
    return fit.on(np.arange(0, len(fit.y), len(fit.y) // JOINT_ROWS + 1))


def covariance(fit: Fit, X: Array, prediction: Prediction, *, noise: bool) -> Array:
    """In the target's units. `prediction` is the fit's own, for X."""
    total, means = np.zeros((len(X), len(X))), []
    for candidate, component, weight in _parts(fit, prediction):
        correlation, power = _correlation(fit, candidate, X), np.array(weight)
        for coefficients in _hermite_coefficients(component.curve):  # Mehler's formula.
            power = power * correlation
            total += coefficients[:, None] * power * coefficients
        means.append(component.moments(component.scale)[0])
    apart = means - np.average(means, 0, prediction.weights)
    total += apart.T * prediction.weights @ apart
    if noise:
        np.fill_diagonal(total, np.maximum(prediction.sd**2, total.diagonal()))
    return total


def sample(
    fit: Fit, X: Array, prediction: Prediction, count: int, seed: int | None, *, noise: bool
) -> Array:
    """(count, rows): draws of the curve, or with `noise`, of new observations."""
    rng, draws = np.random.default_rng(seed), np.empty((count, len(X)))
    source = rng.choice(len(prediction.weights), count, p=prediction.weights)
    for place, (candidate, component, _) in enumerate(_parts(fit, prediction)):
        own, curve, errors = int((source == place).sum()), component.curve, component.errors
        order, factor = pivoted_cholesky(_correlation(fit, candidate, X), 1e-10)
        z = rng.normal(size=(own, factor.shape[1])) @ np.tril(factor)[np.argsort(order)].T
        deviations = curve.scale * z
        if isinstance(candidate.errors, StudentT):  # One factor scales the curve and the noise.
            deviations += noise * errors.sd * component.noise_scale * rng.normal(size=z.shape)
            deviations *= np.sqrt((errors.dof - 2) / rng.chisquare(errors.dof, (own, 1)))
        elif noise:
            deviations += component.noise_scale * errors.draws(rng, z.shape)
        # Under a transform, noise moves the mean, and the curve is the mean.
        shift = component.moments(component.scale)[0] - curve.moments(curve.scale)[0]
        draws[source == place] = (
            curve.units.inverse(curve.location + deviations) + (not noise) * shift
        )
    return draws.clip(*prediction.bounds)


def _parts(fit: Fit, prediction: Prediction) -> Iterator[tuple[Candidate, Component, float]]:
    return zip(fit.mixture.candidates, prediction.components, prediction.weights, strict=True)


def _correlation(fit: Fit, candidate: Candidate, X: Array) -> Array:
    """Of the transformed curve, with each gap at its expected value."""
    standard = candidate.inputs.forward(fit.donors.filled(X) if np.isnan(X).any() else X)
    explained = candidate.joint.explained(standard)
    matrix = candidate.process.matrix(standard, standard) - explained.T @ explained
    sd = np.sqrt(
        np.maximum(matrix.diagonal(), 1e-14 * candidate.process.diagonal(standard) + 1e-100)
    )
    correlation: Array = (matrix / sd / sd[:, None]).clip(-1, 1)
    np.fill_diagonal(correlation, 1.0)
    return correlation


def _hermite_coefficients(curve: Component) -> Array:
    """Of each row's value as a function of a standard Gaussian, from the first degree up."""
    if curve.is_linear:
        return curve.units.spread * curve.scale[None]
    values = curve.units.inverse(curve.location + curve.scale * NODES[:, None])
    norms = np.sqrt([float(math.factorial(degree)) for degree in range(len(NODES))])
    basis = np.polynomial.hermite_e.hermevander(NODES, len(NODES) - 1) / norms
    coefficients: Array = (basis.T * WEIGHTS)[1:] @ (values - WEIGHTS @ values)
    return coefficients
