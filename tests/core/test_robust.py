import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tprd_cli.core.fitting import fit
from tprd_cli.core.settings import Settings
from tprd_cli.encoding.fit_state import fit_from_state, fit_state

ROBUST = Settings("robust")
GRID = np.linspace(-1.6, 1.6, 400)[:, None]


def wave(x):
    return np.sin(2 * x)


def sample(curve, n, noise, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1.7, 1.7, n)
    return x[:, None], curve(x) + noise * rng.normal(size=n)


def flagged(fitted):
    return np.flatnonzero(fitted.discounted).tolist()


def mse(fitted, curve):
    return np.mean((fitted.predict(GRID).mean - curve(GRID[:, 0])) ** 2)


@pytest.mark.parametrize("kernel", ["matern52-ard", "dse", "se", "nn", "periodic", "dse+linear"])
def test_three_gross_rows_are_named_and_ignored(kernel):
    X, y = sample(wave, 50, 0.05)
    y[[4, 20, 41]] += 10
    fitted = fit(X, y, Settings("robust", kernel=kernel))
    assert flagged(fitted) == [4, 20, 41]
    assert np.abs(fitted.predict(GRID).mean - wave(GRID[:, 0])).max() < 0.15
    assert fitted.leave_one_out.mean[4] == pytest.approx(wave(X[4, 0]), abs=0.15)


@given(seed=st.integers(0, 100), exponent=st.integers(1, 150))
def test_the_size_of_a_typo_does_not_matter(seed, exponent):
    X, y = sample(wave, 60, 0.1, seed)
    y[0] = 10.0**exponent
    fitted = fit(X, y, ROBUST)
    assert 0 in flagged(fitted)
    assert mse(fitted, wave) < 0.01


@pytest.mark.parametrize(("n", "shift"), [(200, 0.6), (200, 3), (900, 3), (5000, 3), (20_000, 3)])
def test_one_sided_outliers_cost_little_at_any_size_of_table(n, shift):
    X, y = sample(wave, n, 0.05)
    bad = n * 15 // 100
    y[:bad] += shift
    fitted = fit(X, y, ROBUST)
    assert set(range(bad)) <= set(flagged(fitted))
    assert len(flagged(fitted)) < 1.1 * bad
    assert fitted.noise_sd == pytest.approx(0.05, rel=0.15)


def test_a_line_is_robust_too():
    X, y = sample(lambda x: 2 * x, 40, 0.1)
    y[:4] -= 5
    assert flagged(fit(X, y, Settings("robust", kernel="linear"))) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "curve",
    [lambda x: wave(x) + 3 * np.exp(-((x / 0.04) ** 2) / 2), lambda x: wave(x) + 2 * (x > 0)],
    ids=["spike", "step"],
)
def test_a_feature_that_neighbours_agree_on_is_kept(curve):
    samples = [sample(curve, 300, 0.1, seed) for seed in range(8)]
    ratios = [
        mse(fit(*rows, ROBUST), curve) / mse(fit(*rows, Settings("tprd")), curve)
        for rows in samples
    ]
    assert np.exp(np.mean(np.log(ratios))) < 2


def test_a_peak_on_a_flat_line_is_kept_and_a_lone_outlier_is_not():
    def peak(x):
        return 50 * np.exp(-((x / 0.08) ** 2) / 2)

    X, y = sample(peak, 200, 0.1)
    lone = int(np.abs(X[:, 0] - 1).argmin())
    y[lone] += 30
    fitted = fit(X, y, ROBUST)
    assert flagged(fitted) == [lone]
    assert fitted.predict(np.zeros((1, 1))).mean == pytest.approx(50, rel=0.05)


def test_a_target_that_mostly_ties_is_not_all_outliers():
    X, y = sample(lambda x: np.round(np.maximum(3 * (x - 0.9), 0)), 150, 0)
    assert flagged(fit(X, y, ROBUST)) == []


def test_one_typo_in_a_constant_target_is_named():
    X, y = sample(lambda x: 7 + 0 * x, 30, 0)
    y[3] = 77
    fitted = fit(X, y, ROBUST)
    assert flagged(fitted) == [3]
    assert fitted.predict(X).mean == pytest.approx(7)


def test_a_bad_replicate_is_told_from_its_fellows():
    X = np.repeat(np.linspace(-1.5, 1.5, 8), 5)[:, None]
    y = wave(X[:, 0]) + np.random.default_rng(0).normal(0, 0.05, 40)
    y[12] += 2
    assert flagged(fit(X, y, ROBUST)) == [12]


def test_the_state_holds_the_verdicts():
    X, y = sample(wave, 40, 0.1)
    y[7] += 5
    fitted = fit(X, y, ROBUST)
    again = fit_from_state(*fit_state(fitted))
    assert flagged(again) == [7]
    np.testing.assert_array_equal(again.predict(GRID).interval(), fitted.predict(GRID).interval())
