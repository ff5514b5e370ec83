import io
import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tprd_cli import load
from tprd_cli.replication.poster.data import f1
from tprd_cli.stream.learner import Learner


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def log_lines(rows=1050, seed=0):
    """A header, then rows with a few gaps, and a site that first appears on row 830."""
    rng = np.random.default_rng(seed)
    x, site = rng.uniform(-2, 2, rows).round(2), rng.choice(["a", "b"], rows)
    site[830::3] = "c"
    y = f1(x) + 3 * (site == "c") + rng.normal(0, 0.3, rows)
    frame = pd.DataFrame({"site": site, "x": x, "y": y})
    frame.loc[5::211, "x"] = np.nan
    return frame.to_csv(index=False).splitlines(keepends=True)


def write(name, lines):
    Path(name).write_text("".join(lines))
    return name


def report(tprd, *arguments, **keywords):
    result = tprd("stream", *arguments, "--json", **keywords)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def assert_same_learner(first, second):
    (values, arrays), (others, other_arrays) = (load(p).predictor.state() for p in (first, second))
    assert values == others
    np.testing.assert_equal(arrays, other_arrays)


def test_a_log_is_learned_and_its_checkpoint_predicts_anywhere(tprd):
    result = tprd("stream", write("log.csv", log_lines()), "--save", "m")
    assert "1,045 rows in 11 batches" in result.stdout
    assert 'Left out 5 rows with a missing or infinite value: "x" on line 7, ' in result.stderr
    new = "x,site\n1.005,a\n1.005,c\n9,a\n"
    table = pd.read_csv(io.StringIO(tprd("predict", "m", "-", input=new).stdout))
    np.testing.assert_allclose(table["mean"][:2], np.sin(1.005) + np.array([0, 3]), atol=0.3)
    assert table["sd"][2] > 2 * table["sd"][0]


def test_a_pipe_gives_what_the_file_gives(tprd):
    lines = log_lines(400)
    assert report(tprd, "-", input="".join(lines)) == report(tprd, write("log.csv", lines))


@pytest.mark.parametrize(("stop", "size"), [(30, 100), (400, 100), (835, 100), (45, 20), (70, 500)])
def test_resuming_on_a_longer_file_equals_one_run(tprd, stop, size):
    lines = log_lines()
    options = ["--batch-size", size, "--support", 60]
    whole = report(tprd, write("log.csv", lines), *options, "--save", "whole")
    report(tprd, write("part.csv", lines[: 1 + stop]), *options, "--save", "m")
    for _ in range(2):  # The second time there is nothing new.
        assert report(tprd, "log.csv", "--resume", "m") == whole
        assert_same_learner("m", "whole")


def test_two_hundred_batches_stopped_at_one_hundred(tprd):
    lines = log_lines(2000)
    options = ["--batch-size", 10, "--drop", "site", "--support", 30]
    whole = report(tprd, "-", *options, input="".join(lines))
    report(tprd, "-", *options, "--save", "m", input="".join(lines[:1001]))
    assert report(tprd, "-", *options, "--resume", "m", input="".join(lines)) == whole
    assert whole["batches"] == 200


def test_a_half_written_last_line_is_read_again(tprd):
    lines = log_lines(300)
    report(tprd, write("log.csv", [*lines[:250], lines[250][:-9]]), "--save", "m")
    assert report(tprd, write("log.csv", lines), "--resume", "m") == report(tprd, "log.csv")


def test_a_killed_run_resumes(tprd, tmp_path):
    lines = log_lines()
    command = [sys.executable, "-c", "from tprd_cli.cli.main import main; main()", "stream", "-"]
    with subprocess.Popen([*command, "--save", "m"], stdin=subprocess.PIPE, text=True) as process:
        process.stdin.write("".join(lines[:750]))
        process.stdin.flush()
        while process.poll() is None and not (tmp_path / "m").exists():
            time.sleep(0.05)
        process.kill()
    assert 0 < load("m").predictor.learner.tally.rows < 750
    assert report(tprd, write("log.csv", lines), "--resume", "m") == report(tprd, "log.csv")


def test_ctrl_c_saves_the_last_whole_batch(tprd, monkeypatch):
    learn = Learner.learn

    def interrupted(self, X, y):
        if self.tally.batches == 3:
            raise KeyboardInterrupt
        return learn(self, X, y)

    monkeypatch.setattr(Learner, "learn", interrupted)
    result = tprd("stream", write("log.csv", log_lines()), "--save", "m")
    assert result.exit_code == 1
    assert load("m").predictor.learner.tally.batches == 3


def test_a_late_bad_row_is_named_and_the_run_resumes_once_it_is_fixed(tprd):
    lines = log_lines()
    result = tprd("stream", write("log.csv", [*lines[:950], "a,oops,1\n"]), "--save", "m")
    assert result.exit_code == 1
    assert 'line 951, column "x": "oops"' in result.stderr
    assert load("m").predictor.learner.tally.batches == 9
    assert report(tprd, write("log.csv", lines), "--resume", "m") == report(tprd, "log.csv")


def test_other_data_are_refused_unless_appended_and_then_learned_once(tprd, tmp_path):
    lines = log_lines(350)
    report(tprd, write("log.csv", lines), "--save", "m")
    saved = (tmp_path / "m").read_bytes()
    for other in (lines[:320], [*lines[:200], "a,0,0\n", *lines[201:]], log_lines(500, seed=1)):
        result = tprd("stream", write("other.csv", other), "--resume", "m")
        assert (result.exit_code, "--append" in result.stderr) == (1, True)
    assert (tmp_path / "m").read_bytes() == saved
    for _ in range(2):
        assert report(tprd, "other.csv", "--resume", "m", "--append")["rows"] == 348 + 497


@pytest.mark.parametrize(
    "option",
    ["--model kfgp", "--batch-size 7", "--gate", "--target x", "--drop x", "--support z.csv"],
)
def test_resuming_with_other_settings_is_refused(tprd, option):
    report(tprd, write("log.csv", log_lines(120)), "--save", "m")
    write("z.csv", log_lines(5))
    result = tprd("stream", "log.csv", "--resume", "m", *option.split())
    assert result.exit_code == 2
    assert f"another {option.split()[0]};" in result.stderr


@pytest.mark.parametrize(
    "option",
    [
        "--batch-size 0",
        "--particles 1",
        "--support -3",
        "--support 99999",
        "--kernel x",
        "--append",
    ],
)
def test_bad_settings_are_usage_errors(tprd, option):
    assert tprd("stream", "temperature", *option.split()).exit_code == 2


def test_the_input_is_never_overwritten_and_a_fit_is_no_checkpoint(tprd):
    write("log.csv", log_lines(50))
    assert tprd("stream", "log.csv", "--save", "log.csv").exit_code == 2
    tprd("fit", "log.csv", "--save", "m")
    assert "not a checkpoint" in tprd("stream", "log.csv", "--resume", "m").stderr


def test_a_sorted_file_is_named_and_so_is_a_support_that_misses_it(tprd):
    x = np.linspace(-2, 2, 1500)
    y = f1(x) + np.random.default_rng(0).normal(0, 0.1, len(x))
    pd.DataFrame({"x": x, "y": y}).to_csv("log.csv", index=False)
    for high, is_sparse in ((2, False), (-1, True)):
        pd.DataFrame({"x": np.linspace(-2, high, 81)}).to_csv("z.csv", index=False)
        result = tprd("stream", "log.csv", "--support", "z.csv")
        assert "on 81 support points" in result.stdout
        assert 'new values of "x"' in result.stderr
        assert ("too sparse" in result.stderr) == is_sparse


def test_a_single_batch_is_learned_but_not_scored(tprd):
    result = tprd("stream", "space", "--json")
    assert json.loads(result.stdout)["nmse"] is None
    assert "Nothing was scored" in result.stderr


def test_a_built_in_set_is_shuffled(tprd):
    result = tprd("stream", "temperature", "--model", "kfgp", "--support", 150, "--json")
    assert json.loads(result.stdout)["nmse"] < 0.03
    assert "new values" not in result.stderr
