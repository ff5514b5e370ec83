"""Every solver, kernel and model against the formulas written naively, and against SciPy."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tprd_cli.core.covariance import Covariance
from tprd_cli.core.kernels import KERNELS, make_kernel
from tprd_cli.core.likelihoods import Gaussian, ProfileNu, ProfileScale, StudentT
from tprd_cli.core.noise import Noise
from tprd_cli.core.prediction import Prediction
from tprd_cli.core.problem import Problem
from tprd_cli.core.search.objective import Loss
from tprd_cli.core.solvers.base import Rows

NAMES = [
    *KERNELS,
    *(f"{name}-ard" for name in KERNELS),
    "dse+nn",
    "linear-ard+periodic+matern32",
    "linear(1)*matern32-ard*periodic(2)+dse(2)",
]
MODELS = [Gaussian(), StudentT(3.0), StudentT(5.0, offset=2), StudentT(3e5)]


@dataclass(frozen=True)
class SlopingNoise(Noise):
    """A noise model that the package does not have, to show that no solver needs to know it."""

    names = ("ln_sigma", "slope")

    def variance(self, theta, X):
        return np.exp(self.slopes(theta, X) @ theta)

    def slopes(self, theta, X):
        return 2 * np.c_[np.ones(len(X)), np.tanh(X[:, 0])]


def loss(problem, model, solver=None):
    return Loss(problem.covariance, solver or problem.exact_solver(), model)


def predictive(model, problem, theta, x):
    noise = problem.covariance.at(theta).noise_variance(x)
    return Prediction([model.predictive(problem.posterior(theta).predict(x), noise, x)])


def example(name, seed=0, n=14):
    """With repeated inputs, uneven noise, and two columns that belong to one input."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    X[-3:] = X[[0, 0, 1]]
    rows = Rows(X, np.sin(X[:, 0]) + 0.3 * rng.normal(size=n), rng.uniform(0.5, 3, n))
    kernel = make_kernel(name, np.array([0, 1, 1]))
    return Problem(Covariance(kernel, SlopingNoise()), rows), rng.normal(
        0, 0.4, len(kernel.names) + 2
    )


def covariance(problem, theta):
    rows = problem.rows
    noise = np.exp(2 * theta[-2] + 2 * theta[-1] * np.tanh(rows.X[:, 0])) * rows.relative_noise
    return problem.covariance.kernel.matrix(theta[:-2], rows.X, rows.X) + np.diag(noise)


def log_density(model, y, sigma):
    if isinstance(model, Gaussian):
        return stats.multivariate_normal(cov=sigma).logpdf(y)
    shape = sigma * (model.nu - model.offset) / model.nu
    return stats.multivariate_t(shape=shape, df=model.nu).logpdf(y)


def central_differences(function, theta, step=1e-5):
    return np.array(
        [function(theta + e) - function(theta - e) for e in step * np.eye(len(theta))]
    ) / (2 * step)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("model", MODELS)
def test_the_likelihood_matches_scipy(name, model):
    problem, theta = example(name)
    expected = -log_density(model, problem.rows.y, covariance(problem, theta))
    assert loss(problem, model)(theta).value == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("model", [*MODELS[:3], ProfileScale(), ProfileNu(0)])
def test_the_gradient_matches_central_differences(name, model):
    problem, theta = example(name, seed=1)
    likelihood = loss(problem, model)
    expected = central_differences(lambda at: likelihood(at).value, theta)
    tolerance = 1e-4 if isinstance(model, ProfileNu) else 1e-6  # Its inner search stops at 1e-5.
    np.testing.assert_allclose(likelihood(theta).derivatives()[0], expected, atol=tolerance)


@given(name=st.sampled_from(["dse-ard", "matern52", "linear-ard", "nn+se"]), n=st.integers(6, 260))
def test_derivatives_match_the_naive_formulas_at_any_size(name, n):
    problem, theta = example(name, seed=n, n=n)
    slopes = central_differences(lambda at: covariance(problem, at), theta)
    precision = np.linalg.inv(covariance(problem, theta))
    alpha = precision @ problem.rows.y
    V = (slopes @ alpha).T
    found = problem.exact_solver()(problem.covariance.at(theta)).derivatives()
    np.testing.assert_allclose(found.quad, -alpha @ V, rtol=1e-6, atol=1e-7)
    np.testing.assert_allclose(found.logdet, (precision * slopes).sum((1, 2)), rtol=1e-6, atol=1e-7)
    np.testing.assert_allclose(found.information, V.T @ precision @ V, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("model", MODELS[:3])
def test_a_prediction_is_a_ratio_of_densities(name, model):
    problem, theta = example(name, seed=2)
    rows, x, y = problem.rows, np.array([[0.2, -0.5, 1.0]]), np.array([0.9])
    joint = Rows(np.vstack([rows.X, x]), np.r_[rows.y, y], np.r_[rows.relative_noise, 1])
    expected = log_density(model, joint.y, covariance(Problem(problem.covariance, joint), theta))
    expected -= log_density(model, rows.y, covariance(problem, theta))
    prediction = predictive(model, problem, theta, x)
    assert prediction.log_density(y)[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", ["matern52-ard", "linear", "dse*periodic"])
def test_leave_one_out_equals_refits_the_t_factor_included(name):
    problem, theta = example(name, n=12)
    model, noise = StudentT(3.0), problem.covariance.at(theta).noise_variance(problem.rows.X)
    closed_form = model.predictive(problem.posterior(theta).leave_one_out(), noise, problem.rows.X)
    for row in range(12):
        others = Problem(problem.covariance, problem.rows[np.delete(np.arange(12), row)])
        refit = predictive(model, others, theta, problem.rows.X[[row]]).components[0]
        assert closed_form.location[row] == pytest.approx(refit.location[0], abs=1e-9)
        assert closed_form.scale[row] == pytest.approx(refit.scale[0], abs=1e-9)
        assert closed_form.errors == refit.errors


def test_leave_one_out_takes_the_offset_as_unknown_where_the_kernel_has_an_origin():
    problem, theta = example("dse+nn", n=12)
    sigma, y = covariance(problem, theta) + 1e8, problem.rows.y
    closed_form = problem.posterior(theta).leave_one_out()
    for row in range(12):
        others = np.delete(np.arange(12), row)
        weights = np.linalg.solve(sigma[np.ix_(others, others)], sigma[others, row])
        assert closed_form.mean[row] == pytest.approx(weights @ y[others], abs=1e-5)


def test_blocks_have_the_likelihood_of_a_block_diagonal_covariance():
    problem, theta = example("matern32-ard", n=23)
    blocks = [np.arange(0, 20, 2), np.arange(1, 20, 2)]
    side = problem.repeats.index % 2
    sigma = covariance(problem, theta) * (side[:, None] == side)
    value = loss(problem, StudentT(4.0), problem.block_solver(blocks))(theta).value
    assert value == pytest.approx(-log_density(StudentT(4.0), problem.rows.y, sigma), abs=1e-8)


def test_an_interval_from_four_rows_holds_its_share_of_the_predictive_mass():
    problem, theta = example("dse", n=4)
    prediction = predictive(StudentT(3.0), problem, theta, np.ones((1, 3)))
    oracle = stats.t(7, prediction.mean, prediction.components[0].scale)
    lower, upper = prediction.interval(0.95)
    assert oracle.cdf(upper) - oracle.cdf(lower) == pytest.approx(0.95)
    assert prediction.sd == pytest.approx(oracle.std())
    assert prediction.cdf(upper) == pytest.approx(0.975)
