import json

import numpy as np
import pandas as pd
import pytest

from tprd_cli.replication.records import COMMITTED

QUICK = ["--model", "gpr,tprd", "--kernel", "linear", "--kernel", "dse", "--jobs", 1]


@pytest.fixture
def runs(tmp_path):
    rng = np.random.default_rng(0)
    x, site = rng.uniform(-3, 3, 60), rng.choice(["a", "b"], 60)
    y = np.sin(2 * x) + (site == "a") + rng.normal(0, 0.1, 60)
    pd.DataFrame({"50%_$a|b": y, "x": x, "site": site}).to_csv(tmp_path / "runs.csv", index=False)
    return tmp_path / "runs.csv"


def ranking(result):
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)["ranking"]


def test_a_real_difference_is_told_from_none(tprd, runs):
    ranked = ranking(tprd("compare", runs, "--target", "50%_$a|b", *QUICK, "--json"))
    assert [row["kernel"] for row in ranked] == ["dse", "dse", "linear", "linear"]
    assert [row["verdict"] for row in ranked] == ["best", "same", "worse", "worse"]
    assert (ranked[0]["n_train"], ranked[0]["n_test"]) == (48, 12)


def test_a_built_in_set_gets_the_splits_that_fit_gives_it(tprd):
    shared = ["concrete", "--model", "gpr", "--kernel", "linear", "--outliers", 0.05, "--json"]
    (row,) = ranking(tprd("compare", *shared, "--splits", 2, "--seed", 4, "--jobs", 1))
    fits = [json.loads(tprd("fit", *shared, "--seed", seed).stdout)["mse"] for seed in (4, 5)]
    assert row["mse"] == pytest.approx(np.mean(fits), rel=1e-4)


def test_the_ranking_does_not_depend_on_the_targets_units(tprd, runs):
    command = ["compare", runs, "--target", "50%_$a|b", *QUICK, "--splits", 2, "--json"]
    before, frame = ranking(tprd(*command)), pd.read_csv(runs)
    frame.iloc[:, 0] *= 1e150
    frame.to_csv(runs, index=False)
    after = ranking(tprd(*command))
    assert [r["mse"] for r in after] == pytest.approx([r["mse"] for r in before], rel=1e-3)


def test_exports_keep_the_users_text(tprd, runs, tmp_path):
    saves = [word for kind in ("md", "csv", "tex") for word in ("--save", tmp_path / f"a.{kind}")]
    result = tprd("compare", runs, "--target", "50%_$a|b", *QUICK, "--splits", 2, *saves)
    assert result.stdout.startswith("50%_$a|b in")
    assert r"50%\_\$a\|b" in (tmp_path / "a.md").read_text()
    assert r"50\%\_\$a\textbar{}b" in (tmp_path / "a.tex").read_text()
    assert pd.read_csv(tmp_path / "a.csv")["MSE above best low"].dtype == float


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--model", "gpr,svm"], 'Unknown model "svm"'),
        (["--model", "tprk", "--nu", "2"], "above 2"),
        (["--outliers", "nan"], "--outliers must be"),
        (["--splits", "1"], "--splits"),
        (["--save", "a.docx"], ".md, .csv or .tex"),
    ],
)
def test_bad_usage_gets_one_sentence(tprd, words, message):
    result = tprd("compare", "servo", *words)
    assert result.exit_code == 2 and message in result.stderr


def test_the_data_file_is_not_an_output(tprd, runs):
    before = runs.read_bytes()
    assert tprd("compare", runs, "--save", runs).exit_code == 2
    assert runs.read_bytes() == before


def test_auto_is_among_the_defaults_and_a_typo_does_not_decide_the_ranking(tprd, runs):
    frame = pd.read_csv(runs)
    frame.iloc[7, 0] = 500
    frame.to_csv(runs, index=False)
    result = tprd("compare", runs, "--target", "50%_$a|b", "--splits", 6, "--jobs", 1, "--json")
    ranked = ranking(result)
    assert [row["model"] for row in ranked].count("auto") == 1
    assert ranked[0]["model"] in ("auto", "robust") and ranked[0]["mse"] < 0.05
    assert "their lines: 9." in result.stderr


def test_the_documented_command_gives_table_7s_numbers(tprd, tmp_path):
    command = "compare servo space --model gpr,tprd --kernel se --outliers 0,0.05 --splits 100"
    result = tprd(*command.split(), "--jobs", 1, "--save", tmp_path / "t.csv")
    ours = pd.read_csv(tmp_path / "t.csv").query("Model == 'tprd'")[:3]
    table = pd.read_csv(COMMITTED.parent / "table-7.csv", index_col=0)
    expected = table.loc[["Servo", "Servo with outliers", "Space"]]
    np.testing.assert_allclose(ours["Median MSE"], expected["TPRD MSE"], rtol=1e-3)
    np.testing.assert_allclose(ours["Ratio low"], expected["Ratio low"], rtol=1e-3)
    assert "tprd ratio" in result.stdout


def test_an_export_states_every_setting_and_may_be_written_again(tprd, tmp_path):
    command = "compare servo space --model gpr,tprk --kernel se --nu 3,9,20 --outliers 0.1 --seed 7"
    saves = [word for kind in ("md", "csv", "tex") for word in ("--save", tmp_path / f"a.{kind}")]
    for _ in range(2):
        assert tprd(*command.split(), "--splits", 2, "--jobs", 1, *saves).exit_code == 0
    caption = "model gpr,tprk; kernel se; nu 3,9,20; outliers 0.1; seed 7; test-fraction 0.2"
    assert all(caption in (tmp_path / f"a.{kind}").read_text("utf-8") for kind in ("md", "tex"))
    rows = pd.read_csv(tmp_path / "a.csv")
    assert len(rows.groupby(["Data set", "Model", "nu"], dropna=False)) == len(rows) == 8
