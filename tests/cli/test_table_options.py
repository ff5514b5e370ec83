"""Saying what columns mean, and keeping the user's files."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tprd_cli

COMPARE = ["compare", "--model", "gpr", "--kernel", "linear", "--splits", 2, "--jobs", 1]


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x, code = np.linspace(0, 3, 30).round(2), np.resize([101, 950, 205], 30)
    y = x + 5 * (code == 205) + np.random.default_rng(0).normal(0, 0.1, 30)
    frame = pd.DataFrame({"°C": x, "code": code, "y": y, "other": np.cos(7 * y)})
    frame.to_csv("runs.csv", index=False)
    return frame


@pytest.mark.parametrize("command", [["fit"], ["outliers"], COMPARE, ["stream", "--model", "kfgp"]])
def test_every_command_takes_the_table_options(tprd, runs, command):
    runs.loc[3, "°C"], runs.loc[4, "y"] = -999, -999
    Path("odd.csv").write_bytes(("1,2,3,4\n" + runs.to_csv(index=False)).encode("cp1252"))
    options = "--inputs °C,code --target y --category code --missing -999 --header-line 2"
    result = tprd(*command, "odd.csv", *options.split(), "--encoding", "cp1252")
    assert result.exit_code == 0
    assert '"°C" on line 6' in result.stderr
    assert '"y" on line 7' in result.stderr


def test_a_model_remembers_its_marks_and_takes_more(tprd, runs):
    model = tprd_cli.fit(
        runs, "y", inputs=["°C", "code"], category="code", missing=-999, model="gpr"
    )
    assert [column.levels for column in model.encoding.inputs] == [(), ("101", "205", "950")]
    model.save("m")
    text = "1,2\n°C,code\n1,205\n-999.0,205\n1,-999\nND,205\n".encode("utf-16")
    options = ["--missing", "ND", "--header-line", 2, "--encoding", "utf-16"]
    means = pd.read_csv(io.StringIO(tprd("predict", "m", "-", *options, input=text).stdout))["mean"]
    np.testing.assert_allclose(means, [6, np.nan, np.nan, np.nan], atol=0.2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target y --inputs y", "cannot be an input"),
        ("--target y --category y", "cannot be a category"),
        ("--inputs code --drop code", "both asked for and left out"),
        ("--encoding hex", "is no encoding of text"),
    ],
)
def test_contradictions(tprd, options, message):
    result = tprd("fit", "runs.csv", *options.split())
    assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("command", "path"),
    [
        (["fit", "--save"], "b.csv"),
        (["outliers", "--save"], "b.csv"),
        (["fit", "--plot"], "b.png"),
        (["fit", "--plot"], "b.pdf"),
        (["outliers", "--plot"], "b.svg"),
        *(([*COMPARE, "--save"], f"b.{suffix}") for suffix in ("csv", "md", "tex")),
    ],
)
def test_an_output_replaces_only_its_own_kind(tprd, command, path):
    words = [*command, path, "runs.csv", "--inputs", "code"]
    Path(path).write_text("x,y\n1,2\n")
    refused = tprd(*words)
    assert (refused.exit_code, "--overwrite" in refused.stderr) == (1, True)
    assert Path(path).read_text() == "x,y\n1,2\n"
    assert tprd(*words, "--overwrite").exit_code == 0
    assert Path(path).read_bytes() != b"x,y\n1,2\n"
    assert tprd(*words).exit_code == 0


@pytest.mark.parametrize("option", ["--inputs code", "--category code", "--missing 0"])
def test_a_resumed_stream_keeps_the_meaning_of_its_columns(tprd, option):
    tprd("stream", "runs.csv", "--model", "kfgp", "--save", "m")
    result = tprd("stream", "runs.csv", "--resume", "m", *option.split())
    assert f"made with another {option.split()[0]}" in result.stderr


def test_a_fit_does_not_replace_a_checkpoint(tprd):
    shutil.copy(Path(__file__).parents[1] / "fixtures" / "format-1" / "stream.tprd", "m")
    assert "--overwrite" in tprd("fit", "runs.csv", "--save", "m").stderr


def test_labels_that_differ_in_case_can_be_kept_apart(tprd, cases):
    merged = tprd("fit", cases / "case-matters.csv")
    assert "count as one label; --category unit" in merged.stderr
    apart = tprd("fit", cases / "case-matters.csv", "--category", "unit", "--json")
    assert json.loads(apart.stdout)["rmse"] < 1
