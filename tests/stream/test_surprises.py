"""Outliers, heavy tails, passing faults and lasting changes."""

from functools import cache

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from tprd_cli.replication.poster.data import f1
from tprd_cli.stream.changes import ChangeDetector, log_losses
from tprd_cli.stream.learner import Learner
from tprd_cli.stream.outliers import batch_errors, outlier_limit
from tprd_cli.stream.settings import StreamSettings

ROWS, SD = 2000, 0.3
_rng = np.random.default_rng(0)
x, noise, time = _rng.uniform(-2, 2, ROWS), _rng.normal(0, SD, ROWS), np.arange(float(ROWS))
GRID = np.linspace(-2, 2, 200)


def learned(x, y, **choices):
    settings = StreamSettings(**{"batch_size": 50, "support": 100} | choices)
    return Learner.start(settings, np.arange(1)).learn(x[:, None], y)


def error(learner, curve=f1, at=GRID):
    return np.sqrt(np.mean((learner.predict(at[:, None]).mean - curve(at)) ** 2))


@cache
def clean():
    return learned(x, f1(x) + noise)


@pytest.mark.parametrize("order", [np.arange(ROWS), np.argsort(x)], ids=["random", "sorted"])
def test_gross_outliers_do_no_harm(order):
    learner = learned(x[order], (f1(x) + noise)[order] + 40 * SD * (time % 100 == 7))
    assert (learner.tally.outliers, learner.tally.changes) == (20, 0)
    assert error(learner) < 1.2 * error(clean())
    assert learner.noise_sd == pytest.approx(SD, rel=0.1)


def test_heavy_tails_are_kept_unless_gated():
    y = f1(x) + SD * np.random.default_rng(1).standard_t(3, ROWS)
    assert learned(x, y).tally.outliers < 0.005 * ROWS < learned(x, y, gate=True).tally.outliers


def test_the_limit_follows_a_tail_and_stops_at_a_gap():
    rng = np.random.default_rng(0)
    gaussian, skewed = abs(rng.normal(size=600)), abs(rng.lognormal(size=600) - 1.65)
    assert outlier_limit(np.append(gaussian, [12] * 60), gate=False) == pytest.approx(6, rel=0.15)
    assert outlier_limit(skewed, gate=True) < 6 < 12 < outlier_limit(skewed, gate=False)


def test_an_outlier_does_not_take_its_neighbours_with_it():
    covariance = np.exp(-((GRID[:, None] - GRID) ** 2)) + 1e-6 * np.eye(len(GRID))
    residuals = np.sin(GRID) + (np.arange(len(GRID)) == 77)
    assert np.flatnonzero(batch_errors(residuals, covariance, 6.0) > 6).tolist() == [77]


def test_the_losses_add_up_to_the_joint_density():
    covariance = np.exp(-abs(x[:9, None] - x[:9]))
    losses = log_losses(noise[:9], covariance, np.ones(9, dtype=bool)) + np.log(2 * np.pi) / 2
    assert losses.sum() == pytest.approx(-multivariate_normal(cov=covariance).logpdf(noise[:9]))


def test_the_detector_is_quiet_on_noise_and_dates_a_shift():
    z = np.random.default_rng(0).normal(size=101_000)
    quiet = ChangeDetector().restarted(z[:100] ** 2 / 2).plus(z[100:-1000] ** 2 / 2)
    assert not quiet.alarm_at
    alarmed = quiet.plus((z[-1000:] + 1) ** 2 / 2)
    assert alarmed.alarm_at
    assert alarmed.run == pytest.approx(1000, abs=50)


@pytest.mark.parametrize(("at", "model"), [(1000, "mpgp"), (1000, "kfgp"), (250, "mpgp")])
def test_twenty_batches_after_the_relation_reverses_it_is_learned(at, model):
    learner = learned(x, np.where(time < at, -1, 1) * f1(x) + noise, model=model)
    assert learner.tally.changes == 1
    assert learner.tally.forgotten == pytest.approx(at, abs=30)
    assert error(learner) < 2 * error(clean())


@pytest.mark.parametrize("every", [3, 150])
def test_a_new_category_far_from_the_others_is_no_outlier(every):
    is_new = (time >= 800) & (time % every == 0)
    X, y = np.c_[x, ~is_new, is_new], f1(x) + noise + 10 * is_new
    learner = Learner.start(StreamSettings("kfgp"), np.array([0, 1, 1])).learn(X, y)
    np.testing.assert_allclose(learner.predict(X).mean, y - noise, atol=3 * SD)
    assert (learner.tally.outliers, learner.tally.changes) == (0, 0)


def test_a_passing_fault_is_discounted_and_nothing_is_forgotten():
    learner = learned(x, np.where((time >= 1030) & (time < 1230), -9999, f1(x) + noise))
    assert (learner.tally.outliers, learner.tally.changes) == (200, 0)
    assert error(learner) < 1.2 * error(clean())


@pytest.mark.parametrize("gate", [False, True])
def test_a_step_in_time_is_learned_beside_the_past_if_time_is_an_input(gate):
    def step(time):
        return 5.0 * (time >= 1000)

    learner = learned(time[:1500], (step(time) + noise)[:1500], gate=gate, model="kfgp")
    assert not learner.tally.changes
    assert learner.tally.outliers < 15
    assert error(learner, step, time[:1500]) < SD
