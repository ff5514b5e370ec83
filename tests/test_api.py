import json
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

import tprd_cli
from tprd_cli.core.settings import MODELS
from tprd_cli.errors import InputError

TARGETS = {
    "continuous": lambda z: z,
    "tied": np.round,
    "event": lambda z: 1.0 * (z > 1.5),
    "mostly zero": lambda z: np.maximum(z - 1, 0),
}


@pytest.fixture(scope="module")
def runs():
    rng = np.random.default_rng(0)
    a, b, site = rng.uniform(0, 6, 60), rng.uniform(0, 1, 60), rng.choice(list("abc"), 60)
    y = np.sin(a) + b + 2 * (site == "b") - (site == "c") + rng.normal(0, 0.1, 60)
    return pd.DataFrame({"a": a, "b": b, "site": site, "y": y})


def limits(frame, model=None):
    """The intervals at ten rows, from a fit to the others."""
    return np.array(tprd_cli.fit(frame[10:], "y", model=model).predict(frame[:10]).interval())


@pytest.mark.parametrize(
    ("factor", "offset", "model"),
    [(1e150, 0, "auto"), (1e-150, 0, "auto"), (-3, 1e6, "tprd"), (-3, 1e6, "robust")],
)
def test_units_do_not_matter_nor_do_offsets_without_transforms(runs, factor, offset, model):
    changed = runs.assign(a=runs.a * factor + offset, y=runs.y * abs(factor) + offset)
    np.testing.assert_allclose(
        (limits(changed, model) - offset) / abs(factor), limits(runs, model), atol=1e-5
    )


def test_positions_of_columns_and_names_of_levels_do_not_matter(runs):
    changed = runs[["site", "y", "b", "a"]].replace({"a": "z", "b": "m", "c": "A"})
    np.testing.assert_allclose(limits(changed), limits(runs), atol=1e-6)


def test_a_prediction_does_not_depend_on_its_companions(runs):
    model = tprd_cli.fit(runs, "y")
    alone = [model.predict(runs[i : i + 1]).sd[0] for i in range(5)]
    np.testing.assert_allclose(alone, model.predict(runs).sd[:5], rtol=1e-7)


def test_arrays_lists_and_frames_agree(runs):
    X, y = runs[["a", "b"]], runs.y
    expected = tprd_cli.fit(X, y).predict(X[["b", "a"]]).mean
    for inputs in (X.to_numpy(), X.to_numpy().tolist(), X.astype(str), X.astype("Float64")):
        np.testing.assert_allclose(tprd_cli.fit(inputs, list(y)).predict(inputs).mean, expected)


def test_the_callers_arrays_are_neither_changed_nor_kept(runs):
    X, y = runs[["a", "b"]].to_numpy(copy=True), runs.y.to_numpy(copy=True)
    model, new = tprd_cli.fit(X, y), X.copy()
    np.testing.assert_array_equal(X, runs[["a", "b"]])
    X[:], y[:] = 0, 0
    assert np.corrcoef(model.predict(new).mean, runs.y)[0, 1] > 0.3


def test_dates_are_time(runs):
    dated = runs.assign(a=pd.Timestamp("2024-01-01", tz="CET") + pd.to_timedelta(runs.a, "D"))
    np.testing.assert_allclose(limits(dated, "tprd"), limits(runs, "tprd"), atol=1e-5)


def test_an_unseen_level_gets_a_warning_and_a_wider_interval(runs):
    model = tprd_cli.fit(runs, "y")
    with pytest.warns(tprd_cli.DataWarning, match='"site".*row 3 \\("d"\\)'):
        sd = model.predict(pd.DataFrame({"a": 3.0, "b": 0.5, "site": list("abcd")})).sd
    assert sd[3] > 2 * sd[:3].max()


def test_missing_inputs_are_named_and_rows_stay_aligned():
    x = np.linspace(0, 10, 10)
    with pytest.warns(tprd_cli.DataWarning, match='Left out 1 row .*"y" on row 3'):
        model = tprd_cli.fit(x, np.where(x == x[3], np.inf, 2 * x))
    with pytest.warns(tprd_cli.DataWarning, match="Predicted NaN for 1 row"):
        np.testing.assert_allclose(model.predict([1, np.nan, 5.5]).mean, [2, np.nan, 11], atol=0.02)
    with pytest.warns(tprd_cli.DataWarning):
        assert np.isnan(model.predict([np.nan]).sd).all()
    assert model.predict(np.empty((0, 1))).mean.shape == (0,)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([1.0], [2.0], "1 complete row; a fit needs at least 2"),
        ([], [], "0 complete rows"),
        ([1, 2, 3], [1, 2], "one value for each of 3 rows"),
        ([[1, 2], [3]], [1, 2], "differ in length"),
        (np.ones((2, 2, 2)), [1, 2], "one or two dimensions"),
        ([1, 1, 1], [1, 2, 3], "no input to learn from.*constant"),
        ([1, 2, 3], ["a", "b", "c"], "is not a number"),
        ([1, 2, 3], [1, 1e308, 3], "row 1: the target is past the limit"),
        ([1, 2, 3], None, "y must be"),
    ],
)
def test_refusals(X, y, message):
    with pytest.raises(InputError, match=message):
        tprd_cli.fit(X, y)


@pytest.mark.parametrize("width", [1, 3])
def test_an_array_of_another_width_is_refused(runs, width):
    model = tprd_cli.fit(runs[["a", "b"]].to_numpy(), runs.y)
    with pytest.raises(InputError, match="expects 2"):
        model.predict(np.ones((4, width)))


@given(
    seed=st.integers(0, 1000), kind=st.sampled_from(list(TARGETS)), model=st.sampled_from(MODELS)
)
def test_the_order_of_the_rows_does_not_matter(seed, kind, model):
    rng = np.random.default_rng(seed)
    rows = rng.choice([8, 40, 120, 700], p=[0.3, 0.3, 0.3, 0.1])
    a, b = rng.integers(0, rng.choice([3, 50]), (2, rows))
    frame = pd.DataFrame({"a": a, "b": b, "site": rng.choice(list("abc"), rows)})
    frame["y"] = TARGETS[kind](a / 10 + rng.normal(size=rows))
    order = rng.permutation(rows)
    one, other = (tprd_cli.fit(each, "y", model=model) for each in (frame, frame.iloc[order]))
    np.testing.assert_array_equal(one.predict(frame).interval(), other.predict(frame).interval())
    np.testing.assert_array_equal(one.leave_one_out().mean[order], other.leave_one_out().mean)
    np.testing.assert_array_equal(one.outlier_probability[order], other.outlier_probability)


@pytest.mark.parametrize("model", ["tprd", "auto"])
@pytest.mark.parametrize("settings", [5, 1000])
@pytest.mark.parametrize("kind", ["event", "count", "amount"])
def test_ties_by_chance_are_not_taken_for_copies(kind, settings, model):
    rng = np.random.default_rng(0)
    speed, happens = np.arange(2000) % settings, rng.random(2000) < 0.05
    y = happens * {"event": 1, "count": rng.poisson(2, 2000), "amount": rng.gamma(2, 5, 2000)}[kind]
    mean = tprd_cli.fit(speed, y, model=model).predict(speed).mean
    assert mean.mean() == pytest.approx(y.mean(), rel=0.1)


def test_doses_that_always_or_never_work_keep_their_rows():
    dose = np.repeat(np.arange(21), 50)
    y = (dose > 10) | ((dose == 10) & (np.arange(len(dose)) % 2 == 0))
    assert tprd_cli.fit(dose, y).predict([2, 10, 18]).mean == pytest.approx([0, 0.5, 1], abs=0.03)


@pytest.mark.parametrize(
    "choices", [{"model": "tprk", "nu": 3}, {"nu": 0.5}, {"kernel": "se", "nu": "auto"}]
)
def test_the_noise_is_that_of_the_data_under_any_t(choices):
    x, noise = np.linspace(0, 10, 300), np.random.default_rng(0).normal(0, 0.5, 300)
    assert tprd_cli.fit(x, x**2 + noise, **choices).noise_sd == pytest.approx(0.5, rel=0.1)


@pytest.mark.parametrize("learned", [bool, int])
@pytest.mark.parametrize("asked", [[True, False], [1, 0], [1.0, 0.0], ["TRUE", "false"]])
def test_true_and_false_are_one_and_zero(runs, learned, asked):
    heated = runs.b > 0.5
    model = tprd_cli.fit(pd.DataFrame({"heated": heated.astype(learned)}), 5 * heated + runs.b / 10)
    assert model.predict(pd.DataFrame({"heated": asked})).mean == pytest.approx([5, 0], abs=0.2)


def test_leave_one_out_is_honest_with_more_inputs_than_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 200))
    y = X[:, :20].sum(axis=1)
    refits = [
        tprd_cli.fit(np.delete(X, i, 0), np.delete(y, i), kernel="linear").predict(X[[i]]).mean[0]
        for i in range(30)
    ]
    model = tprd_cli.fit(X, y, kernel="linear")
    assert model.scores["rmse"] == pytest.approx(np.sqrt(np.mean((refits - y) ** 2)), rel=0.1)


def test_rows_line_up_with_a_frame_that_has_gaps(runs, tmp_path):
    frame = runs.set_index(np.arange(100, 160))
    frame.loc[[103, 110], "a"], frame.loc[130, "y"] = np.nan, 50
    tprd_cli.fit(frame, "y").save(tmp_path / "m")
    model = tprd_cli.load(tmp_path / "m")
    assert frame.iloc[model.rows[model.suspect]].index.tolist() == [130]


def test_python_gets_the_scores_that_the_command_prints(runs, tprd):
    model, text = tprd_cli.fit(runs, "y"), runs.to_csv(index=False)
    record = json.loads(tprd("fit", "-", "--json", input=text).stdout)
    assert {"rmse", "coverage", "baseline"} < set(model.scores)
    assert all(record[name] == pytest.approx(score) for name, score in model.scores.items())
    assert model.summary() == tprd("fit", "-", input=text).stdout.replace("standard input", "X")


def test_few_rows_are_too_few_to_tell_and_not_a_lack_of_effect(cases):
    rng = np.random.default_rng(0)
    tables = [(X, (X - 0.3) ** 2 @ [4, 3, 2, 1]) for X in rng.random((20, 15, 4))]
    for X, y in [*tables, pd.read_csv(cases / "repeats.csv").to_numpy().T]:
        with warnings.catch_warnings(record=True, action="always") as caught:
            said = tprd_cli.fit(X, y, model="tprd").summary()
        said += str([warning.message for warning in caught])
        assert "No signal" not in said and "Little effect" not in said


def test_fits_in_several_threads_leave_blas_as_it_was(runs):
    with threadpool_limits(2):
        before = threadpool_info()
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda _: tprd_cli.fit(runs, "y", model="gpr"), range(30)))
        assert threadpool_info() == before
