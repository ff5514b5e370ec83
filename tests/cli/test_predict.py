import gc
import io
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import tprd_cli
from tprd_cli.cli import options
from tprd_cli.reading import reader

COMMAND = [sys.executable, "-c", "from tprd_cli.cli.main import main; main()"]
NEW = pd.DataFrame({"x": [1234.5, 2000], "day": ["2024-02-01", "2024-02-13"], "site": ["a", "b"]})


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    x, day, site = rng.uniform(0, 3000, 40), rng.integers(90, size=40), rng.choice(["a", "b"], 40)
    y = x / 1000 + day / 30 + (site == "b") + rng.normal(0, 0.1, 40)
    day = np.datetime64("2024-01-01") + day.astype("timedelta64[D]")
    return tprd_cli.fit(pd.DataFrame({"x": x, "day": day, "site": site}), y)


@pytest.fixture
def model(fitted, tmp_path):
    fitted.save(tmp_path / "m.tprd")
    return tmp_path / "m.tprd"


def rows(text):
    return pd.read_csv(io.StringIO(text))


def test_a_new_process_predicts_the_same_from_reordered_columns(fitted, model):
    text = NEW[["site", "day", "x"]].assign(extra="kept").to_csv(index=False)
    arguments = [*COMMAND, "predict", model, "-", "--level", "0.9"]
    output = rows(subprocess.check_output(arguments, input=text, text=True))
    assert " ".join(output) == "site day x extra mean sd lower upper curve_sd median"
    p = fitted.predict(NEW)
    expected = [p.mean, p.sd, *p.interval(0.9), p.curve_sd, p.median]
    np.testing.assert_allclose(output.iloc[:, 4:].T, expected)


@pytest.mark.parametrize(
    "text",
    [
        "X;Day;Site\n1.234,5;01.02.2024;A\n2.000;13.02.2024; B\n",
        'x,day,site\n"1,234.5",2/1/2024,a\n"2,000",2/13/2024,b\n',
        "1234.5 2024-02-01 a\n2000 2024-02-13 b\n",
    ],
)
def test_a_file_in_another_notation_means_the_same(tprd, fitted, model, text):
    output = rows(tprd("predict", model, "-", input=text).stdout)
    np.testing.assert_allclose(output["mean"], fitted.predict(NEW).mean)


def test_rows_with_gaps_keep_their_place(tprd, model):
    text = "x,day,site\n1,2024-02-01,a\n,2024-02-01,a\n3,2024-02-01,d\n1,,a\n"
    result = tprd("predict", model, "-", input=text)
    assert rows(result.stdout)["mean"].isna().tolist() == [False, False, False, True]
    assert rows(result.stdout)["sd"][1] > 2 * rows(result.stdout)["sd"][0]
    assert '"x" on line 3' in result.stderr
    assert 'line 4 ("d")' in result.stderr


def test_input_columns_are_kept_and_stay_text(tprd, model):
    text = NEW.assign(**{"mean": [5, -6], "=cmd|x": "@SUM(A1)"}).to_csv(index=False)
    output = rows(tprd("predict", model, "-", input=text).stdout)
    assert output["mean"].tolist() == [5, -6]
    assert output["predicted_mean"].notna().all()
    assert output["'=cmd|x"][0] == "'@SUM(A1)"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,site\n1,a\n", 'no column "day"'),
        ("x,day,site\n1,01/02/2024,a\n", "day or the month first"),
        ("x,day,site\nlots,2024-02-01,a\n", 'line 2, column "x": "lots"'),
        ("1,2\n", "the model expects 3"),
    ],
)
def test_refusals(tprd, model, text, message):
    result = tprd("predict", model, "-", input=text)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_output_cannot_be_appended_to_the_input(model, tmp_path):
    NEW.to_csv(path := tmp_path / "new.csv", index=False)
    with path.open("a") as file:
        assert subprocess.run([*COMMAND, "predict", model, path], stdout=file).returncode == 2
    pd.testing.assert_frame_equal(pd.read_csv(path), NEW)


def test_intervals_hold_new_observations(tprd, tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 2300)
    data = pd.DataFrame({"x": x, "y": np.sin(x) + rng.normal(0, 0.5, 2300)})
    tprd("fit", "-", "--save", tmp_path / "m", input=data[:300].to_csv(index=False))
    output = rows(tprd("predict", tmp_path / "m", "-", input=data[300:].to_csv(index=False)).stdout)
    assert 0.93 <= output.y.between(output.lower, output.upper).mean() <= 0.97


def test_memory_does_not_grow_with_the_rows(tprd, model, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_BATCH_CELLS", 1500)
    monkeypatch.setattr(options, "write", lambda text: gc.collect())  # Old pandas leaves cycles.

    def peak(count):
        (tmp_path / "new.csv").write_text(
            "x,day,site\n" + "1.5,2024-02-01,a\n,2024-02-01,d\n" * count
        )
        tracemalloc.start()
        assert tprd("predict", model, tmp_path / "new.csv").exit_code == 0
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    tprd("predict", model, "-", input=NEW.to_csv(index=False))  # Imports are not counted.
    assert peak(6000) < 1.5 * peak(600)


@pytest.fixture(scope="module")
def doubling(tmp_path_factory):
    """Predicts twice the height."""
    path, height = tmp_path_factory.mktemp("doubling") / "m", np.arange(10.0)
    tprd_cli.fit(pd.DataFrame({"height": height}), 2 * height, kernel="linear").save(path)
    return path


@pytest.mark.parametrize(
    ("text", "heights"),
    [
        (",height\n0,5\n1,7\n", [5, 7]),
        ('"","height"\n"1",5\n"2",7\n', [5, 7]),
        ('"height"\n"1" 5\n"2" 7\n', [5, 7]),
        ("height\n5\n\n7\n", [5, np.nan, 7]),
        ('height\n""\n5\n""\n', [np.nan, 5, np.nan]),
        ("NA\n5\n7\n", [np.nan, 5, 7]),
        ("id,height\na,5\n,\nSD,2\n", [5, np.nan, 2]),
        ("id,height\na,1\nb,2\nTotal,3\nAverage,2\n", [1, 2, 3, 2]),
        ("id,height\n# 1,5\na,1\nb,2\nc,3\nd,4\n#2,7\n", [5, 1, 2, 3, 4, 7]),
        ("height,id\n5,a\n#6,b\n7,c\n", [5, np.nan, 7]),
        ("id,height,note\n# 1,5\n# a remark\nb,7,c\nb,2,c\n", [5, 7, 2]),
        ("# height z\n5 1\n7 1\n# end\n", [5, 7]),
        ("id,height\na,1\nb,1\nc,1\n,3\nSource: me\n", [1, 1, 1, 3, np.nan]),
        ("id,height\na,-\nb,7\nc,2\n", [np.nan, 7, 2]),
    ],
)
def test_one_row_out_for_each_row_in(tprd, doubling, text, heights):
    output = rows(tprd("predict", doubling, "-", input=text).stdout)
    np.testing.assert_allclose(output["mean"] / 2, heights, atol=0.01)


def test_the_model_s_columns_overrule_guesses(tprd, tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 3)), columns=["3", "17", "4"])
    tprd_cli.fit(X, X["3"], kernel="linear").save(tmp_path / "m")
    for text, first in (("4,3,17\n1,2,9\n", [2]), ("100,200,300\n1,2,9\n", [100, 1])):
        output = rows(tprd("predict", tmp_path / "m", "-", input=text).stdout)
        np.testing.assert_allclose(output["mean"], first, rtol=0.01)


def test_row_numbers_are_not_matched_by_position(tprd, tmp_path):
    tprd_cli.fit(np.arange(10), 2 * np.arange(10), kernel="linear").save(tmp_path / "m")
    for text in (",height\n0,5\n1,7\n", ",0\n0,5\n1,7\n"):
        output = rows(tprd("predict", tmp_path / "m", "-", input=text).stdout)
        np.testing.assert_allclose(output["mean"], [10, 14], atol=0.01)
