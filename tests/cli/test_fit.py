import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tprd_cli.core.fitting import fit
from tprd_cli.core.settings import Settings
from tprd_cli.core.units import TargetUnits
from tprd_cli.datasets.catalogue import packaged
from tprd_cli.datasets.loading import load_arrays
from tprd_cli.evaluation.splits import Holdout, Outliers

RNG = np.random.default_rng(0)
A, B, NOISE = RNG.uniform(0, 10, 300), RNG.uniform(0, 10, 300), RNG.normal(size=300)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name="runs.csv", **columns):
    pd.DataFrame(columns).to_csv(name, index=False)
    return name


def test_the_papers_row_stands_beside_the_published_one(tprd):
    output = tprd("fit", "--model", "tprd", "--nu", 10, "--kernel", "dse", "servo").stdout
    assert "Converged" in output
    (row,) = (line.split() for line in output.splitlines() if "Table 2" in line)
    assert row[-5:] == ["0.5588", "0.6278", "-1.2413", "0.3041", "598"]
    assert "Published" not in tprd("fit", "--kernel", "dse", "servo", "--drop", "screw").stdout


@pytest.mark.parametrize(("name", "outliers"), [("servo", 0.05), ("wine", 0), ("space", 0)])
def test_a_paper_set_follows_the_protocol(tprd, name, outliers):
    options = ["--kernel", "dse", "--seed", 3, "--outliers", outliers, "--json"]
    record = json.loads(tprd("fit", name, *options).stdout)
    split = Holdout(outliers=Outliers(outliers)).standard_split(*load_arrays(name), seed=3)
    direct = fit(split.X, split.y, Settings("tprd", kernel="dse", seed=3), target=TargetUnits())
    assert (record["n_train"], record["n_test"]) == (len(split.y), len(split.y_test))
    assert record["nll"] == pytest.approx(direct.leader.nll)
    assert record["hyperparameters"] == pytest.approx(direct.leader.process.hyperparameters)
    assert record["mse"] == pytest.approx(
        np.mean((direct.predict(split.X_test).mean - split.y_test) ** 2)
    )


def test_a_saved_paper_set_predicts_in_its_own_units(tprd):
    tprd("fit", "servo", "--save", "m")
    rows = pd.read_csv(io.StringIO(tprd("predict", "m", packaged("data/servo.csv")).stdout))
    assert np.mean((rows["mean"] - rows["class"]) ** 2) < 0.15 * rows["class"].var()


def test_the_summary_is_in_the_users_units_and_names(tprd):
    write(a=A, Yield=100 * (np.sin(A) + 0.5 * NOISE), b=B)
    result = tprd("fit", "runs.csv", "--target", " yield")
    assert 'Little effect, if any: "b".' in result.stdout
    assert not result.stderr
    record = json.loads(tprd("fit", "runs.csv", "--target", "Yield", "--json").stdout)
    assert record["noise_sd"] == pytest.approx(50, rel=0.1)
    assert record["rmse"] == pytest.approx(50, rel=0.1)
    y = 100 * (np.sin(A) + 0.5 * NOISE)
    errors = [y[i] - np.delete(y, i).mean() for i in range(300)]
    assert record["baseline"]["rmse"] == pytest.approx(np.sqrt(np.mean(np.square(errors))))
    assert (record["n_train"], record["n_test"]) == (300, 0)


def test_noise_is_no_signal_and_a_fast_wiggle_is_one(tprd):
    assert tprd("fit", write(a=A, b=B, y=NOISE)).output.count("No signal") == 1
    record = json.loads(tprd("fit", write(a=A, y=np.sin(12 * A) + 0.05 * NOISE), "--json").stdout)
    assert record["signal"]
    assert record["rmse"] < 0.2


def test_a_file_can_be_split_and_come_from_standard_input(tprd):
    text = Path(write(a=A[:50], y=np.sin(A[:50]))).read_text()
    record = json.loads(tprd("fit", "-", "--test-fraction", 0.3, "--json", input=text).stdout)
    assert (record["n_train"], record["n_test"]) == (35, 15)


def test_missing_cells_are_counted_and_named(tprd):
    result = tprd("fit", "-", input="x,y\n1,2\n,3\n3,NA\n4,inf\n5,9\n6,12\n7,15\n")
    assert "Left out 3 rows" in result.stderr
    assert '"x" on line 3; "y" on line 4, line 5' in result.stderr
    assert "4 training rows" in result.stdout


def test_percentages_are_fractions_and_the_user_is_told(tprd):
    assert '"12%" is read as 0.12.' in tprd("fit", "-", input="x,y\n1,12%\n2,15%\n3,19%\n").stderr


def test_constant_columns(tprd):
    result = tprd("fit", write(x=[1, 2, 3], fixed=5, y=7), "--save", "m", "--plot", "m.png")
    assert '"fixed", which is constant' in result.stderr
    assert "target is constant" in result.stderr
    output = tprd("predict", "m", "-", input="x\n9\n").stdout
    assert pd.read_csv(io.StringIO(output))["mean"][0] == 7


@pytest.mark.parametrize("model", ["auto", "gpr", "tprd", "tprk", "robust"])
@pytest.mark.parametrize(("rows", "size"), [(2, 1), (3, 1e150), (8, 1e-150)])
def test_tiny_wide_and_extreme_tables_give_valid_json(tprd, model, rows, size):
    values = size * np.random.default_rng(0).normal(size=(6, rows))
    result = tprd(
        "fit", write(**dict(zip("abcdey", values, strict=True))), "--model", model, "--json"
    )
    assert 0 < json.loads(result.stdout, parse_constant=pytest.fail)["rmse"] / size < 100


@pytest.mark.parametrize("inputs", [1, 2])
def test_odd_names_stay_text_in_figures(tprd, inputs):
    columns = dict(list({"$a$|b": A[:30], "=cmd|x": B[:30]}.items())[:inputs])
    write(**columns, **{"50%_$a": np.sin(A[:30])})
    assert tprd("fit", "runs.csv", "--plot", "fit.svg").exit_code == 0
    drawn = Path("fit.svg").read_text(encoding="utf-8")
    assert all(name in drawn for name in [*columns, "50%_$a"])
    assert ("Calibration" in drawn) == (inputs > 1)


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["runs.csv", "--nu", "0"], 2, "above 0"),
        (["runs.csv", "--nu", "nan"], 2, "finite"),
        (["runs.csv", "--model", "tprk", "--nu", "2"], 2, "above 2"),
        (["runs.csv", "--kernel", "cubic"], 2, "cubic"),
        (["runs.csv", "--test-fraction", "nan"], 2, "between 0 and 1"),
        (["runs.csv", "--outliers", "nan"], 2, "--outliers"),
        (["runs.csv", "--plot", "fit.gif"], 2, ".png"),
        (["runs.csv", "--save", "./runs.csv"], 2, "already uses"),
        (["runs.csv", "--save", "a.png", "--plot", "a.png"], 2, "already uses"),
        (["runs.csv", "--save", "absent/m"], 1, "Cannot write absent/m"),
        (["runs.csv", "--save", "."], 1, "not a regular file"),
        (["runs.csv", "--target", "z"], 1, 'no column "z"; its columns are "x", "site", "y"'),
        (["runs.csv", "--target", "y", "--drop", "y"], 2, "cannot be dropped"),
        (["runs.csv", "--target", "site"], 1, "--target"),
        (["runs.csv", "--target", "x", "--target", "y"], 2, "--target is given 2 times"),
        (["runs.csv", "--nu", "3", "--nu=4"], 2, "--nu is given 2 times"),
        (["runs.csv", "--kernel", "dse(z)"], 2, '"z" is not one of the inputs: "x", "site"'),
        (["sevro"], 1, "neither a file nor a built-in set"),
    ],
)
def test_refusals_are_one_sentence_and_touch_nothing(tprd, arguments, code, message):
    content = Path(write(x=[1, 2, 3], site=list("aba"), y=[2, 4, 7])).read_text()
    result = tprd("fit", *arguments)
    assert (result.exit_code, result.stdout) == (code, "")
    assert message in result.stderr
    assert [path.read_text() for path in Path().iterdir()] == [content]


def test_a_job_too_large_for_the_exact_solver_is_refused(tprd):
    x = np.arange(60_000)
    result = tprd("fit", write(x=x, y=x % 7), "--solver", "exact")
    assert result.exit_code == 1
    assert "GB" in result.stderr


def test_the_robust_model_keeps_its_own_centre_on_held_out_rows(tprd, tmp_path):
    x = np.linspace(0, 10, 100)
    y = np.sin(x) + np.random.default_rng(0).normal(0, 0.05, 100)
    y[::10] += 20
    np.savetxt(tmp_path / "shifted.csv", np.c_[x, y], delimiter=",", header="x,y", comments="")
    result = tprd(
        "fit", tmp_path / "shifted.csv", "--model", "robust", "--test-fraction", 0.3, "--json"
    )
    assert json.loads(result.stdout)["median_error"] < 0.1


@pytest.mark.parametrize(
    ("words", "model"),
    [
        (["runs.csv"], "auto"),
        (["runs.csv", "--solver", "exact", "--seed", 1], "auto"),
        (["runs.csv", "--kernel", "dse"], "tprd"),
        (["runs.csv", "--nu", 5], "tprd"),
        (["runs.csv", "--optimizer", "newton"], "tprd"),
        (["runs.csv", "--model", "auto", "--kernel", "dse"], "auto"),
        (["space"], "tprd"),
    ],
)
def test_which_model_is_the_default(tprd, words, model):
    write(a=A[:20], y=np.sin(A[:20]))
    record = json.loads(tprd("fit", *words, "--json").stdout)
    assert record["model"] == model
    assert bool(record["choices"]) == (model == "auto")
    assert "--kernel" not in words or record["kernel"] == "dse"
