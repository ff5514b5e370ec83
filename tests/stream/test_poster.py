import numpy as np
import pytest
from scipy.stats import multivariate_normal

from tprd_cli.core.kernels import make_kernel
from tprd_cli.replication.poster.data import make_stream
from tprd_cli.stream.particles import SHRINK, move, normalise, resample
from tprd_cli.stream.poster import Belief, PosterFilter, kalman_step
from tprd_cli.stream.process import NUGGET, Particle


def poster_kernel(theta, A, B):
    """k_SE + k_NN as the poster prints them, or k_SE alone."""
    a2, a1, *rest = np.exp(theta[:-1])
    K = a1**2 * np.exp(-0.5 * a2**-2 * ((A[:, None] - B[None]) ** 2).sum(-1))
    if rest:
        a4, a3 = rest
        U, V = np.c_[np.ones(len(A)), A], np.c_[np.ones(len(B)), B]
        norms = np.outer(1 + a4**-2 * (U * U).sum(1), 1 + a4**-2 * (V * V).sum(1))
        K = K + a3**2 * np.arcsin(a4**-2 * U @ V.T * norms**-0.5)
    return K


def naive_step(theta, f, P, old, Z, X, y):
    """The poster's predict and update, line by line."""
    new, m = np.vstack([Z, X]), len(Z)
    K_old, K_new = poster_kernel(theta, old, old), poster_kernel(theta, new, new)
    K_cross = poster_kernel(theta, new, old)
    for K, shared in ((K_old, len(old)), (K_new, len(new)), (K_cross, m)):
        K[range(shared), range(shared)] *= 1 + NUGGET
    G = np.linalg.solve(K_old, K_cross.T).T
    Q = K_new - G @ K_cross.T
    H, R = np.eye(len(new))[m:], np.exp(2 * theta[-1]) * np.eye(len(y))
    f, P = G @ f, G @ P @ G.T + Q
    E = H @ P @ H.T + R
    gain = P @ H.T @ np.linalg.inv(E)
    weight = multivariate_normal(H @ f, (E + E.T) / 2).logpdf(y)
    return f + gain @ (y - H @ f), P - gain @ H @ P, weight


@pytest.mark.parametrize("name", ["dse", "dse+nn"])
def test_the_fast_step_is_the_posters_equations_while_theta_moves(name):
    rng, kernel = np.random.default_rng(0), make_kernel(name, np.arange(2))
    theta = np.r_[-0.7, np.zeros(len(kernel.names) - 1), -1.0]
    S = Z = rng.uniform(-2, 2, (25, 2))
    f, P = np.zeros(len(Z)), Particle(kernel, theta).covariance(Z)
    belief = Belief(f, P)
    for size in (12, 12, 1, 20, 7):
        theta = theta + rng.normal(0, 0.05, len(theta))
        X = rng.uniform(-2, 2, (size, 2))
        y = np.sin(X).sum(1) + rng.normal(0, 0.3, size)
        f, P, expected = naive_step(theta, f, P, S, Z, X, y)
        belief, weight = kalman_step(Particle(kernel, theta), belief, S, len(Z), X, y)
        S = np.vstack([Z, X])
        np.testing.assert_allclose(belief.mean, f, rtol=0, atol=1e-8)
        np.testing.assert_allclose(belief.covariance, P, rtol=0, atol=1e-8)
        assert weight == pytest.approx(expected, abs=1e-8)


def test_kfgp_on_f1_is_the_exact_gp():
    stream, theta = make_stream("f1", 0), np.log([0.25, 1.0, 0.3])
    Z, rng = stream.X_test, np.random.default_rng(0)
    kfgp = PosterFilter.start(make_kernel("dse", np.arange(1)), theta[None], Z)
    for X, y in stream.batches():
        kfgp = kfgp.update(X, y, rng)
    K = poster_kernel(theta, stream.X, stream.X) + 0.3**2 * np.eye(len(stream.y))
    exact = poster_kernel(theta, Z, stream.X) @ np.linalg.solve(K, stream.y)
    np.testing.assert_allclose(kfgp.estimate()[0], exact, rtol=0, atol=1e-5)
    np.testing.assert_allclose(kfgp.mean_at(Z), exact, rtol=0, atol=1e-5)


def test_the_mixture_counts_the_spread_between_particles():
    beliefs = tuple(Belief(np.array([mean]), np.eye(1)) for mean in (0.0, 4.0))
    weights, Z = np.array([0.75, 0.25]), np.zeros((1, 1))
    mean, variance = PosterFilter(None, np.zeros((2, 3)), weights, beliefs, Z, 1).estimate()
    assert (mean[0], variance[0]) == (1.0, 1 + 0.75 * 1 + 0.25 * 9)


def test_kernel_smoothing_keeps_the_clouds_mean_and_covariance():
    rng = np.random.default_rng(0)
    cloud = rng.multivariate_normal([1, -2], [[1, 0.6], [0.6, 0.5]], 200)
    moved = np.array([move(cloud, rng) for _ in range(50)])
    np.testing.assert_allclose(moved.mean((0, 1)), cloud.mean(0), atol=0.01)
    np.testing.assert_allclose(np.cov(np.vstack(moved).T), np.cov(cloud.T, ddof=0), atol=0.015)
    slope = np.polyfit(cloud[:, 0], moved.mean(0)[:, 0], 1)[0]
    assert slope == pytest.approx(SHRINK, abs=0.01)


def test_systematic_resampling_gives_each_particle_its_share():
    rng = np.random.default_rng(0)
    for _ in range(50):
        weights = normalise(rng.normal(-1e4, 3, 12))
        children = np.bincount(resample(weights, rng), minlength=12)
        assert (np.abs(children - 12 * weights) < 1).all()
