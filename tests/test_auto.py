"""With no options, each kind of real table gets the right answer."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import f_oneway
from sklearn.gaussian_process.kernels import Matern

import tprd_cli
from tprd_cli.core.scores import crps


@pytest.fixture
def fitted(cases):
    def fit(name, **options):
        frame = pd.read_csv(cases / f"{name}.csv")
        return frame, tprd_cli.fit(frame, frame.columns[-1], **options)

    return fit


def inside(prediction, y):
    lower, upper = prediction.interval()
    return np.asarray((lower <= y) & (y <= upper))


def test_the_tutorials_typo_is_discounted_and_named(tprd):
    said = tprd("fit", Path(__file__).parents[1] / "docs" / "examples" / "runs.csv").stdout
    assert "Line 24 was discounted" in said


def test_a_positive_target_gets_positive_intervals_that_cover_its_top(fitted):
    frame, model = fitted("positive")
    assert model.predict(frame).interval()[0].min() > 0
    assert inside(model.leave_one_out(), frame.conc)[frame.conc.nlargest(8).index].all()
    assert '"conc" is modelled on a log scale' in model.summary()


def test_zinc_by_the_meuse(extra_data):
    soil = pd.read_csv(extra_data / "real" / "meuse.txt")[["x", "y", "zinc"]]
    prediction = tprd_cli.fit(soil, "zinc").leave_one_out()
    assert prediction.interval()[0].min() > 0
    assert inside(prediction, soil.zinc)[soil.zinc.nlargest(16).index].sum() >= 14


def test_percentages_stay_between_0_and_100(fitted):
    new = np.random.default_rng(0).uniform(-1, 2, (200, 2))
    lower, upper = fitted("percent")[1].predict(new).interval(0.999)
    assert 0 <= lower.min() < 1 and 99 < upper.max() <= 100


def test_intervals_follow_noise_that_grows():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 4200)
    y = np.sin(x) + (0.05 + 0.1 * x) * rng.normal(size=len(x))
    model = tprd_cli.fit(pd.DataFrame({"dose": x[:200]}), y[:200])
    covered = inside(model.predict(x), y)
    assert covered[x < 2.5].mean() == pytest.approx(0.95, abs=0.04)
    assert covered[x > 7.5].mean() == pytest.approx(0.95, abs=0.04)
    assert "Noise grows" in model.summary() and 'with "dose"' in model.summary()


def test_doses_over_decades_are_taken_on_a_log_scale(fitted):
    _, model = fitted("decades")
    assert model.predict([2e-5, 6e-5]).mean == pytest.approx(98, abs=3)
    assert not model.suspect.any()


def test_numeric_codes_are_taken_by_rank(fitted):
    _, model = fitted("codes")
    assert model.scores["rmse"] < 0.25
    assert model.relevance()["m"] > 1


@pytest.mark.parametrize("model", ["auto", "robust"])
def test_a_run_of_marks_for_missing_values_is_flagged_alone(fitted, model):
    frame, fit = fitted("missing-marks", model=model)
    np.testing.assert_array_equal(fit.suspect, frame.temp == -999)


def test_the_marks_in_the_co2_record_are_flagged_alone(extra_data):
    table = np.loadtxt(extra_data / "real" / "co2_mm_mlo.txt")
    np.testing.assert_array_equal(tprd_cli.fit(table[:, 2], table[:, 3]).suspect, table[:, 3] < 0)


@pytest.mark.parametrize("noise", ["exponential", "lognormal", "mostly zero", "half zero"])
def test_skew_is_not_taken_for_error(noise):
    flagged, biases = [], []
    for rng in map(np.random.default_rng, range(10, 13)):
        x = rng.uniform(0, 10, 500)
        y = {
            "exponential": np.sin(x) + rng.exponential(1, 500),
            "lognormal": np.sin(x) + rng.lognormal(0, 1, 500),
            "mostly zero": (rng.random(500) < 0.3) * rng.gamma(2, 2 + np.sin(x)),
            "half zero": (rng.random(500) < 0.55) * rng.gamma(2, 2 + np.sin(x)),
        }[noise]
        model = tprd_cli.fit(x, y)
        flagged.append(model.suspect.mean())
        biases.append((model.predict(x).mean.mean() - y.mean()) / y.std())
    assert np.mean(flagged) <= 0.01
    assert abs(np.mean(biases)) < 0.08


def test_outliers_of_either_sign_do_not_rule_out_the_logarithm():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 4, 120)
    y = np.exp(x + rng.normal(0, 0.1, 120))
    y[:6] += 3 * y.std() * np.array([1, -1, 1, -1, -1, -1])
    model = tprd_cli.fit(x, y)
    assert np.flatnonzero(model.suspect).tolist() == [0, 1, 2, 3, 4, 5]
    assert "log scale" in model.summary()


def test_a_logarithm_goes_on_beyond_the_data_but_does_not_explode():
    x = np.random.default_rng(0).uniform(1, 10, 100)
    noise = np.random.default_rng(1).normal(0, 0.05, 100)
    growing = tprd_cli.fit(x, np.exp(x / 2 + noise))
    assert inside(growing.predict([12]), np.exp(6)).all()
    assert growing.predict([1000]).mean < 1e6 * np.exp(5)
    assert tprd_cli.fit(10 ** (x / 3), x + noise).predict([1e4]).mean == pytest.approx(12, abs=0.5)


def test_a_quantity_that_happens_to_stay_below_100_is_no_percentage():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 10, 200)
    y = np.abs(x + rng.normal(size=200))
    assert tprd_cli.fit(x, 98 * y / y.max()).predict([20]).mean > 130


def test_the_reported_score_holds_on_fresh_rows_of_pure_noise():
    found = []
    for rng in map(np.random.default_rng, range(12)):
        X, y = rng.random((330, 20)), rng.random(330)
        model = tprd_cli.fit(X[:30], y[:30])
        fresh = model.predict(X[30:])
        rmse = np.sqrt(np.mean((fresh.mean - y[30:]) ** 2))
        found.append([model.scores["rmse"] / rmse, inside(fresh, y[30:]).mean()])
    ratio, coverage = np.mean(found, axis=0)
    assert ratio == pytest.approx(1, abs=0.1)
    assert coverage == pytest.approx(0.95, abs=0.03)


def test_it_costs_little_on_data_from_a_plain_gaussian_process():
    ratios = []
    for rng in map(np.random.default_rng, range(100, 110)):
        X = rng.uniform(-1.7, 1.7, (300, 2))
        y = np.linalg.cholesky(Matern([0.8, 2], nu=2.5)(X) + 0.04 * np.eye(300)) @ rng.normal(
            size=300
        )
        fits = [tprd_cli.fit(X[:100], y[:100], model=model) for model in ("auto", "tprd")]
        ratios.append(np.divide(*(crps(y[100:], fit.predict(X[100:])).mean() for fit in fits)))
    assert np.mean(ratios) < 1.03


def test_every_choice_survives_saving(tmp_path):
    rng = np.random.default_rng(0)
    x, dose = rng.uniform(-3, 3, 200), 10 ** rng.uniform(-3, 0, 200)
    spike = 2 * np.exp(-((x / 0.08) ** 2) / 2)
    y = np.exp(np.sin(x) + np.log(dose) / 4 + spike + rng.normal(0, 0.03, 200))
    y[9] = -40
    model = tprd_cli.fit(np.c_[x, dose], y)
    model.save(tmp_path / "m")
    loaded, new = tprd_cli.load(tmp_path / "m"), np.c_[x + 0.01, dose]
    np.testing.assert_allclose(loaded.predict(new).interval(), model.predict(new).interval())
    assert loaded.summary().splitlines()[1:] == model.summary().splitlines()[1:]
    assert all(words in model.summary() for words in ["log scale", "Taken", "Line 9 was"])


def test_heavy_tailed_noise_is_no_signal():
    rng = np.random.default_rng(0)
    models = [tprd_cli.fit(rng.normal(size=(100, 2)), rng.standard_t(3, 100)) for _ in range(10)]
    assert sum(model.predictor.has_signal for model in models) <= 1


def test_an_effect_that_an_analysis_of_variance_is_sure_of_is_signal():
    design = pd.DataFrame({"wool": np.repeat([*"AB"], 27), "tension": np.tile([*"LMH"], 18)})
    cells = design.groupby(["wool", "tension"]).indices.values()
    targets = 1.2 * (design.tension == "L").to_numpy() + np.random.default_rng(0).normal(
        size=(20, 54)
    )
    clear = [y for y in targets if f_oneway(*(y[rows] for rows in cells)).pvalue < 1e-3]
    assert clear
    assert all(tprd_cli.fit(design, y).predictor.has_signal for y in clear)
