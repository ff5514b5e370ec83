import numpy as np
import pandas as pd
import pytest

import tprd_cli
from tprd_cli.errors import InputError


@pytest.fixture(scope="module")
def runs():
    rng = np.random.default_rng(0)
    a, b, site = rng.uniform(0, 6, 60), rng.uniform(0, 1, 60), rng.choice(list("abc"), 60)
    y = np.sin(a) + b + 2 * (site == "b") - (site == "c") + rng.normal(0, 0.1, 60)
    return pd.DataFrame({"a": a, "b": b, "site": site, "y": y})


def limits(frame):
    """The intervals at ten rows, from a fit to the others."""
    return np.array(tprd_cli.fit(frame[10:], "y").predict(frame[:10]).interval())


@pytest.mark.parametrize(("factor", "offset"), [(1e150, 0), (1e-150, 0), (-3, 1e6)])
def test_units_and_offsets_do_not_matter(runs, factor, offset):
    changed = runs.assign(a=runs.a * factor + offset, y=runs.y * abs(factor) + offset)
    np.testing.assert_allclose((limits(changed) - offset) / abs(factor), limits(runs), atol=1e-5)


def test_positions_of_columns_and_names_of_levels_do_not_matter(runs):
    changed = runs[["site", "y", "b", "a"]].replace({"a": "z", "b": "m", "c": "A"})
    np.testing.assert_allclose(limits(changed), limits(runs), atol=1e-6)


def test_a_prediction_does_not_depend_on_its_companions(runs):
    model = tprd_cli.fit(runs, "y")
    alone = [model.predict(runs[i : i + 1]).sd[0] for i in range(5)]
    np.testing.assert_allclose(alone, model.predict(runs).sd[:5], rtol=1e-9)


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
    np.testing.assert_allclose(limits(dated), limits(runs), atol=1e-5)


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
