from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

from tprd_cli.core.kernels import make_kernel
from tprd_cli.errors import InputError
from tprd_cli.replication.poster.data import make_stream
from tprd_cli.stream.information import InformationState
from tprd_cli.stream.process import factorise
from tprd_cli.stream.tracker import Tracker

DSE = make_kernel("dse", np.arange(1))
GRID = np.linspace(-2, 2, 81)[:, None]


def absorbed(theta, stream, support=GRID, capacity=None):
    tracker = Tracker(DSE, np.log([theta]), InformationState.empty(support), capacity)
    for X, y in list(stream.batches())[:20]:
        tracker = tracker.absorb(X, y)
    return tracker


def exact_gp(ell, stream):
    gp = GaussianProcessRegressor(RBF(ell), alpha=0.3**2, optimizer=None)
    return gp.fit(stream.X[:600], stream.y[:600])


def test_a_dense_support_gives_the_exact_posterior_and_likelihood():
    stream = make_stream("f1", 0)
    posterior = absorbed([0.25, 1, 0.3], stream).posterior
    X, y = stream.X[-40:], stream.y[-40:]
    mean, covariance = exact_gp(0.25, stream).predict(X, return_cov=True)
    np.testing.assert_allclose(posterior.curve(X), [mean, covariance.diagonal()], atol=1e-5)
    expected = multivariate_normal(mean, covariance + 0.3**2 * np.eye(40)).logpdf(y)
    assert posterior.log_likelihood(X, y) == pytest.approx(expected, abs=1e-3)


def test_rows_learned_under_one_length_scale_serve_another():
    stream = make_stream("f1", 0)
    information = absorbed([0.1, 1, 0.3], stream).information
    mean, _ = Tracker(DSE, np.log([[0.25, 1, 0.3]]), information, None).posterior.curve(GRID)
    np.testing.assert_allclose(mean, exact_gp(0.25, stream).predict(GRID), atol=2e-3)


@pytest.mark.parametrize("capacity", [25, 700])
def test_a_growing_support_keeps_to_its_capacity_and_loses_little(capacity):
    stream = make_stream("f1", 0)
    tracker = absorbed([0.25, 1, 0.3], stream, GRID[:1], capacity)
    assert len(tracker.information.support) <= min(capacity, 60)
    assert tracker.has_room == (capacity == 700)
    mean, _ = tracker.posterior.curve(GRID)
    np.testing.assert_allclose(mean, exact_gp(0.25, stream).predict(GRID), atol=0.05)


def test_a_sparse_support_counts_what_it_cannot_explain_as_noise():
    stream, support = make_stream("f1", 0), GRID[::10]
    tracker = absorbed([0.25, 1, 0.3], stream, support)
    kernel = RBF(0.25)
    precision, shift = np.linalg.inv(kernel(support)), np.zeros(len(support))
    for X, y in list(stream.batches())[:20]:
        A = np.linalg.solve(kernel(support), kernel(support, X)).T
        noise = kernel(X) - A @ kernel(support, X) + 0.3**2 * np.eye(len(y))
        precision += A.T @ np.linalg.solve(noise, A)
        shift += A.T @ np.linalg.solve(noise, y)
    covariance = np.linalg.inv(precision)
    expected = [covariance @ shift, covariance.diagonal()]
    np.testing.assert_allclose(tracker.posterior.curve(support), expected, atol=1e-6)


def test_thinning_leaves_the_posterior_at_the_kept_points_unchanged():
    whole = absorbed([0.25, 1, 0.3], make_stream("f1", 0), GRID[::4])
    thinned = replace(whole, information=whole.information._thinned(whole.particle, 10))
    kept = thinned.information.support
    assert len(kept) == 10
    np.testing.assert_allclose(
        thinned.posterior.curve(kept), whole.posterior.curve(kept), atol=1e-6
    )


def test_a_full_support_stays_full_in_new_units():
    tracker = absorbed([0.25, 1, 0.3], make_stream("f1", 0), GRID[:1], 10)
    before = tracker.information
    after = before.rescaled(before.support, 5.0, 2.0, 1.0)
    assert not replace(tracker, information=after).has_room
    assert after.resolution == pytest.approx(before.resolution / 4)


def test_rescaling_a_summary_equals_summarising_rescaled_rows():
    stream = make_stream("f1", 0)
    information = absorbed([0.25, 1, 0.3], stream).information.rescaled(GRID, 5.0, 2.0, 1.0)
    stream.y[:] = (stream.y - 5) / 2
    direct = absorbed([0.25, 0.5, 0.15], stream)
    rescaled = Tracker(DSE, direct.thetas, information, None)
    np.testing.assert_allclose(
        rescaled.posterior.curve(GRID), direct.posterior.curve(GRID), atol=1e-3
    )


@pytest.mark.parametrize("factor", [3, 1 / 3])
def test_mpgp_recovers_from_a_length_scale_off_by_three(factor):
    errors = []
    for seed in range(10):
        stream, rng = make_stream("f1", seed), np.random.default_rng(seed)
        thetas = np.tile(np.log([0.22 * factor, 0.8, 0.3]), (10, 1))
        mpgp = Tracker(DSE, thetas, InformationState.empty(stream.X[:1]), 700)
        for X, y in stream.batches():
            mpgp = mpgp.update(X, y, rng)
        errors.append(stream.nmse(mpgp.posterior.curve(stream.X_test)[0]))
    assert max(errors) <= 0.004


def test_a_singular_covariance_gets_a_sentence():
    with pytest.raises(InputError, match="another kernel"):
        factorise(np.ones((2, 2)))
