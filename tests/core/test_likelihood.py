"""Every solver, kernel and model against the formulas written naively, and against SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tprd_cli.core.kernels import KERNELS, make_kernel
from tprd_cli.core.likelihood import Likelihood
from tprd_cli.core.models import BestNu, BestScale, Gaussian, StudentT
from tprd_cli.core.problem import Problem
from tprd_cli.core.solvers.base import Rows

NAMES = [*KERNELS, *(f"{name}-ard" for name in KERNELS), "dse+nn", "linear-ard+periodic+matern32"]
MODELS = [Gaussian(), StudentT(3.0), StudentT(5.0, offset=2), StudentT(3e5)]


def example(name, seed=0, n=14):
    """With repeated inputs, uneven noise, and two columns that belong to one input."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    X[-3:] = X[[0, 0, 1]]
    rows = Rows(X, np.sin(X[:, 0]) + 0.3 * rng.normal(size=n), rng.uniform(0.5, 3, n))
    kernel = make_kernel(name, np.array([0, 1, 1]))
    return Problem(kernel, rows), rng.normal(0, 0.4, len(kernel.names) + 1)


def covariance(problem, theta):
    rows = problem.rows
    noise = np.exp(2 * theta[-1]) * rows.noise
    return problem.kernel.matrix(theta[:-1], rows.X, rows.X) + np.diag(noise)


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
    assert Likelihood(problem.exact_solver(), model)(theta).value == pytest.approx(
        expected, abs=1e-6
    )


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("model", [*MODELS[:3], BestScale(), BestNu(0)])
def test_the_gradient_matches_central_differences(name, model):
    problem, theta = example(name, seed=1)
    likelihood = Likelihood(problem.exact_solver(), model)
    expected = central_differences(lambda at: likelihood(at).value, theta)
    tolerance = 1e-4 if isinstance(model, BestNu) else 1e-6  # Its inner search stops at 1e-5.
    np.testing.assert_allclose(likelihood(theta).derivatives()[0], expected, atol=tolerance)


@given(name=st.sampled_from(["dse-ard", "matern52", "linear-ard", "nn+se"]), n=st.integers(6, 260))
def test_derivatives_match_the_naive_formulas_at_any_size(name, n):
    problem, theta = example(name, seed=n, n=n)
    slopes = central_differences(lambda at: covariance(problem, at), theta)
    precision = np.linalg.inv(covariance(problem, theta))
    alpha = precision @ problem.rows.y
    V = (slopes @ alpha).T
    found = problem.exact_solver()(theta).derivatives()
    np.testing.assert_allclose(found.quad, -alpha @ V, rtol=1e-6, atol=1e-7)
    np.testing.assert_allclose(found.logdet, (precision * slopes).sum((1, 2)), rtol=1e-6, atol=1e-7)
    np.testing.assert_allclose(found.information, V.T @ precision @ V, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("model", MODELS[:3])
def test_a_prediction_is_a_ratio_of_densities(name, model):
    problem, theta = example(name, seed=2)
    rows, x, y = problem.rows, np.array([[0.2, -0.5, 1.0]]), np.array([0.9])
    joint = Rows(np.vstack([rows.X, x]), np.r_[rows.y, y], np.r_[rows.noise, 1])
    expected = log_density(model, joint.y, covariance(Problem(problem.kernel, joint), theta))
    expected -= log_density(model, rows.y, covariance(problem, theta))
    prediction = model.predictive(problem.posterior(theta).predict(x), np.exp(2 * theta[-1]))
    assert prediction.log_density(y)[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", ["matern52-ard", "linear", "dse+nn"])
def test_leave_one_out_equals_refits_the_t_factor_included(name):
    problem, theta = example(name, n=12)
    model, noise = StudentT(3.0), np.exp(2 * theta[-1])
    closed_form = model.predictive(problem.posterior(theta).leave_one_out(), noise)
    for row in range(12):
        others = Problem(problem.kernel, problem.rows[np.delete(np.arange(12), row)])
        refit = model.predictive(others.posterior(theta).predict(problem.rows.X[[row]]), noise)
        assert closed_form.mean[row] == pytest.approx(refit.mean[0], abs=1e-9)
        assert closed_form.scale[row] == pytest.approx(refit.scale[0], abs=1e-9)
        assert closed_form.dof == refit.dof


def test_blocks_have_the_likelihood_of_a_block_diagonal_covariance():
    problem, theta = example("matern32-ard", n=23)
    blocks = [np.arange(0, 20, 2), np.arange(1, 20, 2)]
    side = problem.repeats.index % 2
    sigma = covariance(problem, theta) * (side[:, None] == side)
    value = Likelihood(problem.block_solver(blocks), StudentT(4.0))(theta).value
    assert value == pytest.approx(-log_density(StudentT(4.0), problem.rows.y, sigma), abs=1e-8)


def test_an_interval_from_four_rows_holds_its_share_of_the_predictive_mass():
    problem, theta = example("dse", n=4)
    prediction = StudentT(3.0).predictive(problem.posterior(theta).predict(np.ones((1, 3))), 0.1)
    oracle = stats.t(7, prediction.mean, prediction.scale)
    lower, upper = prediction.interval(0.95)
    assert oracle.cdf(upper) - oracle.cdf(lower) == pytest.approx(0.95)
    assert prediction.sd == pytest.approx(oracle.std())
    assert prediction.cdf(upper) == pytest.approx(0.975)
