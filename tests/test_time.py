"""Trends and seasons, with no options."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lombscargle

import tprd_cli

WEEK = np.array([0, 1, 1, 2, 4, 9, -6])


def periods(model):
    return [period for _, period in model.predictor.seasons]


def rmse(prediction, y):
    return np.sqrt(np.mean((prediction.mean - np.asarray(y)) ** 2))


def daily(days):
    dates = pd.date_range("2024-01-01", periods=days)
    noise = np.random.default_rng(0).normal(size=days)
    return pd.DataFrame(
        {"day": dates, "sales": 50 + np.arange(days) / 20 + WEEK[dates.day_of_week] + noise}
    )


@pytest.fixture
def sales(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    daily(140).to_csv("sales.csv", index=False)
    return "sales.csv"


def test_a_trend_goes_on_and_a_period_near_a_usual_one_is_its_own(cases):
    model = tprd_cli.fit(pd.read_csv(cases / "trend.csv"), "y")
    assert model.predict([129]).mean == pytest.approx(78, abs=2)
    assert periods(model) == pytest.approx([4 * np.pi], rel=0.01)


@pytest.mark.parametrize("name", ["season", "long-season"])
def test_seasons_go_on(cases, name):
    frame = pd.read_csv(cases / f"{name}.csv")
    model = tprd_cli.fit(frame[:-36], "y")
    assert periods(model) == pytest.approx([1], rel=1e-3)
    assert rmse(model.leave_one_out(), frame.y[:-36]) < 0.35
    assert rmse(model.predict(frame[-36:]), frame.y[-36:]) < 0.45


@pytest.mark.parametrize("seed", range(3))
def test_co2_six_years_ahead_whichever_marks_are_in_the_sample(extra_data, seed):
    year, co2 = np.loadtxt(extra_data / "real" / "co2_mm_mlo.txt")[:, 2:4].T
    model = tprd_cli.fit(year[:-72], co2[:-72], seed=seed)
    lower, upper = model.predict(year[-72:]).interval()
    assert periods(model) == pytest.approx([1], rel=1e-3)
    assert rmse(model.predict(year[-72:]), co2[-72:]) < 2.5
    assert np.mean((lower < co2[-72:]) & (co2[-72:] < upper)) > 0.9


def test_the_periodic_kernel_finds_the_year_in_co2(extra_data):
    year, _, filled = np.loadtxt(extra_data / "real" / "co2_mm_mlo.txt")[:, 2:5].T
    plain = tprd_cli.fit(year, filled, kernel="linear+periodic")
    assert periods(plain) == pytest.approx([1], rel=0.01)


@pytest.mark.parametrize("kernel", [None, "periodic"])
def test_a_period_shorter_than_the_gaps(cases, kernel):
    frame = pd.read_csv(cases / "irregular-period.csv")
    assert periods(tprd_cli.fit(frame, "y", kernel=kernel)) == pytest.approx([3.8], rel=1e-3)


@pytest.mark.parametrize("kernel", [None, "periodic"])
def test_a_cepheid_has_the_period_that_scipy_finds(extra_data, kernel):
    day, magnitude, _ = np.loadtxt(extra_data / "real" / "OGLE-LMC-CEP-0227.dat").T
    lengths = 1 / np.linspace(0.02, 0.45, 8000)
    expected = lengths[lombscargle(day, magnitude - magnitude.mean(), 2 * np.pi / lengths).argmax()]
    assert periods(tprd_cli.fit(day, magnitude, kernel=kernel)) == pytest.approx(
        [expected], rel=1e-3
    )


def test_a_day_and_a_week_at_once_beside_another_input():
    rng, hours = np.random.default_rng(0), pd.date_range("2024-01-01", periods=1000, freq="h")
    heat = rng.normal(size=1000)
    load = 3 * np.sin(np.pi * hours.hour / 12) + 2 * (hours.day_of_week > 4) + heat
    frame = pd.DataFrame({"heat": heat, "when": hours, "load": load + rng.normal(0, 0.3, 1000)})
    model = tprd_cli.fit(frame[:-150], "load")
    assert periods(model) == pytest.approx([1, 7], rel=1e-3)
    assert rmse(model.predict(frame[-150:]), frame.load[-150:]) < 0.5


def test_two_years_of_hours_with_a_trend_have_a_day_and_a_week_and_no_year():
    hours = np.arange(20_000)
    y = 50 + 5e-5 * hours + 3 * np.sin(np.pi * hours / 12) + np.sin(np.pi * hours / 84)
    y += np.random.default_rng(7).normal(0, 0.3, len(y))  # By chance, this noise hints at a year.
    frame = pd.DataFrame({"when": pd.date_range("2020-01-01", periods=len(y), freq="h"), "y": y})
    assert periods(tprd_cli.fit(frame, "y")) == pytest.approx([1, 7], rel=1e-3)


def test_noise_and_random_walks_have_no_season_and_a_walks_intervals_widen():
    walks = np.random.default_rng(0).normal(size=(20, 110)).cumsum(axis=1)
    models = [tprd_cli.fit(np.arange(80), y[:80]) for y in [*walks, *np.diff(walks)]]
    assert not any(map(periods, models))
    lower, upper = np.array(
        [m.predict(np.arange(80, 110)).interval() for m in models[:20]]
    ).swapaxes(0, 1)
    assert np.mean((lower < walks[:, 80:]) & (walks[:, 80:] < upper)) > 0.85
    assert np.median((upper - lower)[:, -1] / (upper - lower)[:, 0]) > 3


def test_the_summary_names_the_period_and_scores_a_forecast(tprd, sales):
    said = tprd("fit", sales, "--plot", "sales.svg").stdout
    assert 'repeats every week in "day"' in said and "Repeating the last season" in said
    forecast = json.loads(tprd("fit", sales, "--json").stdout)["forecast"]
    y = daily(140).sales.to_numpy()
    naive = np.sqrt(np.mean((y[-14:] - np.tile(y[-21:-14], 2)) ** 2))
    assert (forecast["rows"], forecast["naive"]["rmse"]) == (14, pytest.approx(naive))
    assert forecast["rmse"] < naive


def test_predict_counts_the_rows_beyond_the_data(tprd, sales):
    tprd("fit", sales, "--save", "m")
    result = tprd("predict", "m", "-", input="day\n2024-02-01\n2024-06-01\n2024-07-01\n")
    assert 'Extrapolated 2 rows beyond the training data in "day".' in result.stderr


@pytest.mark.parametrize("words", [[], ["--kernel", "linear+periodic(day)*dse(day)"]])
@pytest.mark.parametrize("period", ["14d", "2w", "14"])
def test_a_period_can_be_fixed(tprd, sales, period, words):
    record = json.loads(tprd("fit", sales, "--period", period, *words, "--json").stdout)
    assert pytest.approx(14, rel=1e-4) in [season["period"] for season in record["seasons"]]
    assert not words or record["kernel"] == words[1]


def test_compare_can_split_by_time(tprd, sales):
    words = [
        "--model",
        "auto,gpr",
        "--splits",
        2,
        "--jobs",
        1,
        "--forecast",
        "--period",
        "7d",
        "--json",
    ]
    ranked = json.loads(tprd("compare", sales, *words).stdout)["ranking"]
    assert [ranked[0][key] for key in ("model", "n_train", "n_test")] == ["auto", 112, 14]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["fit", "--period", "7"], "name it with --time"),
        (["fit", "--time", "a", "--period", "7d"], "holds no dates"),
        (["fit", "--time", "a", "--period", "-1"], "positive number"),
        (["fit", "--time", "a", "--period", "weekly"], "positive number"),
        (["fit", "--time", "a", "--period", "1e30"], "out of all proportion"),
        (["fit", "--time", "a", "--period", "2.5", "--model", "gpr"], "periodic part"),
        (["fit", "--time", "a", "--period", "1"], "same phase"),
        (["fit", "--time", "site"], "holds labels"),
        (["fit", "--time", "y"], "not one of the inputs"),
        (["compare", "--forecast"], "needs a column of dates"),
    ],
)
def test_refusals(tprd, words, message):
    result = tprd(*words, "-", input="a,b,site,y\n1,5,n,2\n2,3,s,4\n3,8,n,5\n4,1,s,9\n")
    assert result.exit_code == 2 and message in result.stderr


@pytest.mark.parametrize("peak", [30, 100])
@pytest.mark.parametrize("period", [None, "1y"])
def test_a_seasons_peak_is_no_outlier(peak, period):
    months = pd.DataFrame({"month": pd.date_range("2020-01-01", periods=84, freq="MS")})
    y = 50 + np.random.default_rng(0).normal(size=84) + peak * (months.month.dt.month == 12)
    model = tprd_cli.fit(months[:72], y[:72], period=period)
    assert not model.suspect.any() and rmse(model.predict(months[72:]), y[72:]) < 3


@pytest.mark.parametrize(("last", "level"), [([80.3, 79.1, 81, 80.5], 80), ([-999] * 4, 50)])
def test_a_shift_at_the_end_lasts_and_marks_there_do_not(last, level):
    y = np.append(50 + np.random.default_rng(0).normal(size=116), last)
    assert tprd_cli.fit(np.arange(120), y).predict([121]).mean == pytest.approx(level, abs=6)


def test_series_side_by_side_share_a_season_and_each_repeats_its_own_past():
    months, shops = pd.date_range("2020-01-01", periods=48, freq="MS"), ["a", "b", "c"]
    frame = pd.MultiIndex.from_product([months, shops], names=["month", "shop"]).to_frame(False)
    y = np.repeat(5 * np.sin(np.arange(48) * np.pi / 6), 3) + np.tile([20, 120, 300], 48)
    model = tprd_cli.fit(frame, y + np.random.default_rng(0).normal(size=144))
    assert periods(model) == pytest.approx([365.24], rel=1e-3)
    assert model.scores["forecast"]["naive"]["rmse"] < 3
    assert "Little effect" not in model.summary()


def test_series_side_by_side_may_each_have_their_own_season_and_level():
    rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=105)
    frame = pd.MultiIndex.from_product([[*"abc"], days], names=["shop", "day"]).to_frame(False)
    weeks, levels = rng.normal(0, 5, (3, 7)), rng.normal(0, 0.3, (3, 105)).cumsum(axis=1)
    frame["y"] = (np.tile(weeks, 15) + levels + rng.normal(0, 0.5, (3, 105))).ravel()
    later = frame.day >= days[-7]
    model = tprd_cli.fit(frame[~later], "y")
    assert periods(model) == pytest.approx([7], rel=1e-3)
    assert rmse(model.predict(frame[later]), frame.y[later]) < 1.5


@pytest.mark.parametrize("beside", ["number", "category"])
def test_random_walks_have_no_season_beside_another_input(beside):
    rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=75)
    for _ in range(8):
        other = rng.normal(size=150) if beside == "number" else np.repeat(["a", "b"], 75)
        when = pd.date_range("2024-01-01", periods=150) if beside == "number" else [*days, *days]
        frame = pd.DataFrame({"when": when, "other": other})
        assert not periods(tprd_cli.fit(frame, rng.normal(size=150).cumsum()))


def test_the_naive_forecast_of_a_year_keeps_the_weekdays():
    frame, days = daily(1300), np.arange(1300)
    frame["sales"] += 8 * np.sin(np.pi * days / 365.25) ** 20 - days / 20
    naive = tprd_cli.fit(frame, "sales").scores["forecast"]["naive"]
    assert (naive["season"], naive["rmse"]) == pytest.approx((364, 2**0.5), abs=0.3)


def test_a_few_years_of_many_series_are_scored_and_drawn_apart():
    rng = np.random.default_rng(0)
    frame = pd.MultiIndex.from_product([range(12), [*"abc"]], names=["t", "firm"]).to_frame(False)
    frame["x"] = rng.normal(size=36)
    y = frame.t + frame.x + np.tile([0, 20, 40], 12) + rng.normal(size=36)
    model = tprd_cli.fit(frame, y, time="t")
    assert model.scores["forecast"]["rows"] == 3
    times = model.plot().axes[0].lines[0].get_xdata()
    np.testing.assert_array_equal(times, np.tile([*range(12), np.nan], 3)[:-1])
