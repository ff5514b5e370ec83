from dataclasses import replace

import numpy as np
import pytest

from tprd_cli.core.fitting import fit
from tprd_cli.core.kernels import KERNELS
from tprd_cli.core.prediction import Prediction
from tprd_cli.core.problem import Problem
from tprd_cli.core.scores import Score
from tprd_cli.core.settings import Settings
from tprd_cli.core.solvers.base import Rows
from tprd_cli.replication.poster.data import f1, make_stream
from tprd_cli.stream.checkpoint import Checkpoint
from tprd_cli.stream.learner import Learner
from tprd_cli.stream.settings import StreamSettings

ROWS = 1500
_rng = np.random.default_rng(0)
x, noise, time = _rng.uniform(-2, 2, ROWS), _rng.normal(0, 0.3, ROWS), np.arange(float(ROWS))


def learned(X, y, **choices):
    X = X.reshape(len(y), -1)
    return Learner.start(StreamSettings(**choices), np.arange(X.shape[1])).learn(X, y)


def nmse(learner, X, curve):
    return np.mean((learner.predict(X.reshape(len(curve), -1)).mean - curve) ** 2) / curve.var()


@pytest.mark.parametrize("name", ["f1", "f2"])
def test_defaults_are_about_as_good_as_the_exact_gp(name):
    ratios = []
    for seed in range(3):
        stream = make_stream(name, seed)
        learner = learned(stream.X, stream.y)
        warm = fit(stream.X[:600], stream.y[:600], Settings("gpr")).leader
        rows = Rows.of(warm.inputs.forward(stream.X), warm.target.forward(stream.y))
        whole = replace(warm, problem=Problem(warm.problem.covariance, rows))
        exact = Prediction([whole.predict(stream.X_test)])
        ours, best = stream.nmse(learner.predict(stream.X_test).mean), stream.nmse(exact.mean)
        ratios.append(ours / best)
        assert 0.93 <= learner.score.coverage <= 0.97
    assert np.median(ratios) <= 1.2


LOGS = {
    "sorted": (np.sort(x), f1(np.sort(x))),
    "sorted, with few levels": (np.sort(x.round()), f1(np.sort(x.round()))),
    "duplicates": (x.round(1), f1(x.round(1))),
    "a clock beside the input": (np.c_[time, x], f1(x)),
    "a steep trend": (time, 2 * time),
    "a wild reading, early": (np.where(time == 50, 1e9, x), f1(x)),
    "a wild reading, late": (np.where(time == 950, 1e9, x), f1(x)),
    "a sentinel": (np.where(time % 20 == 0, -99999, x), f1(x) * (time % 20 > 0)),
}


@pytest.mark.parametrize(
    ("log", "model"),
    [(log, "mpgp") for log in LOGS]
    + [(log, "kfgp") for log in ("sorted", "a steep trend", "a wild reading, late")],
)
def test_ordinary_logs_are_learned_well(log, model):
    X, curve = LOGS[log]
    learner = learned(X, curve + noise, model=model)
    assert nmse(learner, X, curve) < 0.01
    assert not learner.tally.changes


def test_a_machine_that_is_off_at_first():
    on = time > 700
    learner = learned(x * on, (f1(x) + noise) * on)
    assert nmse(learner, x[abs(x) > 0.5], f1(x[abs(x) > 0.5])) < 0.02


def test_intervals_come_to_hold_on_sorted_rows_without_noise():
    X = np.linspace(-2, 2, 2000)[:, None]
    y = np.sin(3 * X[:, 0])
    early = learned(X[:600], y[:600], model="kfgp", support=100, batch_size=50)
    late = replace(early, score=Score()).learn(X[600:], y[600:])
    assert late.score.coverage == pytest.approx(0.95, abs=0.04)


def test_noise_free_rows():
    assert nmse(learned(x[:800], f1(x[:800])), x, f1(x)) < 1e-6


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_results_do_not_depend_on_units(unit):
    X, y = x[:400, None], (f1(x) + noise)[:400]
    plain, scaled = learned(X, y, model="kfgp"), learned((X + 5) * unit, y * unit, model="kfgp")
    prediction = scaled.predict((X + 5) * unit)
    np.testing.assert_allclose(prediction.mean / unit, plain.predict(X).mean, atol=1e-3)
    assert scaled.score.nmse == pytest.approx(plain.score.nmse, rel=1e-3)


@pytest.mark.parametrize(
    "kernel", [*sorted(set(KERNELS) - {"window", "offset"}), "dse+nn", "dse+offset"]
)
def test_every_kernel_works(kernel):
    X = x[:400].round(2)
    assert nmse(learned(X, X + noise[:400], kernel=kernel, support=100), X, X) < 0.02


@pytest.mark.parametrize("model", ["mpgp", "kfgp"])
def test_a_noise_level_that_changes_is_followed_and_nothing_is_forgotten(model):
    stream = make_stream("f1", 0)
    y = stream.y + np.random.default_rng(1).normal(0, 0.9, 3000) * (np.arange(3000) >= 600)
    early = learned(stream.X[:1500], y[:1500], model=model)
    learner = replace(early, score=Score()).learn(stream.X[1500:], y[1500:])
    assert learner.noise_sd == pytest.approx(np.hypot(0.3, 0.9), rel=0.1)
    assert learner.score.coverage == pytest.approx(0.95, abs=0.03)
    assert not learner.tally.changes


def test_a_precise_past_keeps_its_weight_when_the_noise_grows():
    y = np.sin(3 * x) + noise * np.where(time < 1000, 0.2, 2)
    quiet = learned(x[:1000], y[:1000], model="kfgp")
    noisy = quiet.learn(x[1000:, None], y[1000:])
    assert noisy.noise_sd > 5 * quiet.noise_sd
    before, after = (each.predict(x[:, None]).curve_sd.mean() for each in (quiet, noisy))
    assert after < 1.1 * before


@pytest.mark.parametrize("is_input_stuck", [False, True])
def test_a_sensor_that_is_stuck_at_first_does_not_outweigh_later_rows(is_input_stuck):
    is_stuck = time < 700
    X = np.where(is_stuck & is_input_stuck, 0.5, x)
    curve = 0.2 * np.sin(3 * X)
    learner = learned(X, np.where(is_stuck, 0.0, curve + noise), model="kfgp")
    assert not learner.tally.changes
    # Even if all rows lay at one place, their noise would leave this much doubt.
    assert learner.predict(X[:, None]).curve_sd.min() > 0.3 / np.sqrt(ROWS)


def test_a_batch_is_scored_before_it_is_learned():
    X, y = x[:, None], f1(x) + noise
    before = replace(learned(X[:200], y[:200]), score=Score())
    prediction, score = before.predict(X[200:300]), before.learn(X[200:300], y[200:300]).score
    errors = y[200:300] - prediction.mean
    assert score.nmse == pytest.approx(np.mean(errors**2) / y[200:300].var())
    assert score.nlpd == pytest.approx(-prediction.log_density(y[200:300]).mean())


def test_scores_pool_over_batches():
    score = Score()
    for rows in np.split(np.arange(ROWS), [1, 40, 900]):
        score = score.plus(
            time[rows] + noise[rows], Prediction.gaussian(time[rows], np.full(len(rows), 0.3))
        )
    assert score.nmse == pytest.approx(np.mean(noise**2) / (time + noise).var())
    assert score.coverage == np.mean(abs(noise) < 1.959964 * 0.3)


def test_the_state_does_not_grow_with_the_stream():
    def size(learner):
        return sum(array.size for array in Checkpoint(learner).state()[1].values())

    X, y = np.c_[x, noise], f1(x) + noise + noise[::-1]
    early = learned(X, y, support=50)
    assert size(early.learn(X, y).learn(X, y)) < 1.2 * size(early)


def test_theta_and_the_support_stay_put_in_a_long_stream():
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, 40_000)
    y = f1(X) + rng.normal(0, 0.3, len(X))
    early = learned(X[:5000], y[:5000], kernel="dse")
    late = early.learn(X[5000:, None], y[5000:])
    np.testing.assert_allclose(late.tracker.particle.theta, early.tracker.particle.theta, atol=0.4)
    assert len(late.tracker.information.support) <= 1.3 * len(early.tracker.information.support)


def test_pure_noise_is_not_mistaken_for_a_signal():
    learner = learned(x, noise)
    assert learner.predict(x[:, None]).mean.std() < 0.03
    assert learner.noise_sd == pytest.approx(0.3, rel=0.1)
