import io
import json
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tprd_cli import load
from tprd_cli.encoding.autosave import sole_writer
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


def plain_lines(rows, seed, sign=1):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, rows)
    y = sign * f1(x) + rng.normal(0, 0.3, rows)
    return ["x,y\n", *(f"{a:.3f},{b:.3f}\n" for a, b in zip(x, y, strict=True))]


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


@pytest.mark.parametrize(("stop", "size"), [(30, 100), (400, 100), (835, 100), (45, 20), (70, 200)])
def test_resuming_on_a_longer_file_equals_one_run(tprd, stop, size):
    lines = log_lines(stop + 215)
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


@pytest.mark.parametrize(("rows", "written"), [(250, 12), (200, 12), (200, 4)])
def test_a_half_written_last_line_is_read_again(tprd, rows, written):
    lines = log_lines(300)
    report(tprd, write("log.csv", [*lines[:rows], lines[rows][:written]]), "--save", "m")
    assert report(tprd, write("log.csv", lines), "--resume", "m") == report(tprd, "log.csv")


def test_a_line_that_lacked_its_target_is_learned_even_after_another_file(tprd):
    lines = plain_lines(160, 0)
    report(tprd, write("log.csv", [*lines[:140], "1"]), "--batch-size", 70, "--save", "m")
    report(tprd, write("day.csv", plain_lines(20, 1)), "--resume", "m", "--append")
    assert report(tprd, write("log.csv", lines), "--resume", "m")["rows"] == 180


def test_resuming_reads_the_file_as_before(tprd):
    lines = ["from,to,by\n1,2,3\n", "sité,x,y\n", *log_lines(60)[1:]]
    Path("log.csv").write_text("".join([*lines[:40], "Average,0,0\n"]), encoding="cp1252")
    first = report(tprd, "log.csv", "--encoding", "cp1252", "--header-line", 3, "--save", "m")
    assert report(tprd, "log.csv", "--resume", "m") == first
    Path("log.csv").write_text("".join(lines), encoding="cp1252")
    assert report(tprd, "log.csv", "--resume", "m")["rows"] == 59


def test_a_late_na_among_codes_is_a_level(tprd):
    rows = plain_lines(150, 0)[1:]
    lines = [f"{'NA' if i > 120 else ('EU', 'APAC')[i % 2]},{row}" for i, row in enumerate(rows)]
    assert report(tprd, write("log.csv", ["region,x,y\n", *lines]))["rows"] == 150


def test_a_pipe_s_preamble_may_be_longer_than_a_batch(tprd):
    text = "".join([*(f"Setting {i}: on\n" for i in range(40)), *plain_lines(90, 0)])
    assert report(tprd, "-", "--batch-size", 10, "--model", "kfgp", input=text)["rows"] == 90


def rows_in(path):
    return load(path).predictor.learner.tally.rows if Path(path).exists() else 0


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal.")
@pytest.mark.parametrize(("name", "kept"), [("SIGKILL", 398), ("SIGTERM", 447)])
def test_an_idle_pipe_is_saved_and_a_stopped_run_resumes(tprd, name, kept):
    lines = log_lines(550)
    command = [sys.executable, "-c", "from tprd_cli.cli.main import main; main()", "stream", "-"]
    with subprocess.Popen([*command, "--save", "m"], stdin=subprocess.PIPE, text=True) as process:
        process.stdin.write("".join(lines[:451]))
        process.stdin.flush()
        deadline = time.monotonic() + 60
        while process.poll() is None and rows_in("m") < 398:  # Four whole batches, less the gaps.
            assert time.monotonic() < deadline, "The idle pipe was not saved."
            time.sleep(0.05)
        process.send_signal(signal.Signals[name])
        assert process.wait() == -signal.Signals[name]
    assert rows_in("m") == kept
    assert report(tprd, write("log.csv", lines), "--resume", "m") == report(tprd, "log.csv")


def test_a_second_writer_is_refused(tprd):
    report(tprd, write("log.csv", log_lines(30)), "--save", "m")
    arguments = [write("more.csv", log_lines(30, seed=1)), "--resume", "./m", "--append"]
    with sole_writer("m"):
        result = tprd("stream", *arguments)
    assert (result.exit_code, "Another tprd stream is writing" in result.stderr) == (1, True)
    assert report(tprd, *arguments)["rows"] == 58


def test_save_replaces_no_file_without_overwrite(tprd):
    report(tprd, write("log.csv", log_lines(60)), "--save", "m")
    write("short.csv", log_lines(30))
    for words in (["--save", "m"], ["--save", "log.csv"], ["--resume", "m", "--save", "log.csv"]):
        result = tprd("stream", "short.csv", *words)
        assert (result.exit_code, "--resume" in result.stderr) == (2, True)
    report(tprd, "log.csv", "--resume", "m", "--save", "./m")
    report(tprd, "log.csv", "--resume", "m", "--save", "copy")
    assert rows_in("m") == rows_in("copy") == 59
    report(tprd, "short.csv", "--save", "m", "--overwrite")
    assert rows_in("m") == 29


def test_a_checkpoint_that_cannot_be_written_ends_the_run_with_a_sentence(tprd, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    result = tprd("stream", write("log.csv", log_lines(30)), "--save", "m")
    assert (result.exit_code, "Cannot write m: No space" in result.stderr) == (1, True)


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
    lines = log_lines(480)
    result = tprd("stream", write("log.csv", [*lines[:450], "a,oops,1\n"]), "--save", "m")
    assert result.exit_code == 1
    assert 'line 451, column "x": "oops"' in result.stderr
    assert load("m").predictor.learner.tally.batches == 4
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


def test_each_file_is_learned_once_in_whatever_order_it_comes_and_grows(tprd):
    tuesday, wednesday = (plain_lines(95, seed) for seed in (1, 2))
    report(tprd, write("log.csv", plain_lines(20, 0)), "--batch-size", 20, "--save", "m")
    days = [tuesday[:51], wednesday[:41], tuesday[:51], tuesday[:56], tuesday, wednesday, tuesday]
    rows = [
        report(tprd, write("day.csv", day), "--resume", "m", "--append")["rows"] for day in days
    ]
    assert rows == [70, 110, 110, 115, 155, 210, 210]
    assert report(tprd, "log.csv", "--resume", "m")["rows"] == 210


@pytest.mark.parametrize("source", ["-", "day.csv"])
def test_a_new_file_that_opens_with_the_same_idle_rows_is_learned(tprd, source):
    monday, tuesday = (["x,y\n", *["0,2\n"] * 100, *plain_lines(n, n)[1:]] for n in (150, 120))
    report(tprd, write("log.csv", monday), "--model", "kfgp", "--save", "m")
    for day in (tuesday, monday, tuesday):
        write("day.csv", day)
        assert report(tprd, source, "--resume", "m", "--append", input="".join(day))["rows"] == 470


def test_a_change_is_announced_and_a_run_stopped_amid_it_resumes_exactly(tprd):
    lines = plain_lines(300, 0) + plain_lines(400, 1, sign=-1)[1:]
    lines[350] = "0,1000\n"
    result = tprd("stream", write("log.csv", lines), "--save", "whole")
    assert abs(int(re.search(r"changed after about (\d+) rows", result.stderr)[1]) - 300) < 30
    assert "are forgotten" in result.stdout
    assert "Discounted 1 row " in result.stderr
    report(tprd, write("part.csv", lines[:451]), "--save", "m")
    assert report(tprd, "log.csv", "--resume", "m")["changes"] == 1
    assert_same_learner("m", "whole")


@pytest.mark.parametrize("model", ["mpgp", "kfgp"])
def test_the_posters_own_filter_runs_on_a_file(tprd, model):
    write("log.csv", plain_lines(500, 0))
    record = report(tprd, "log.csv", "--poster", "--model", model, "--support", 60)
    assert (record["rows"], record["scored"], record["support"]) == (500, 400, 60)
    assert record["rmse"] == pytest.approx(0.3, rel=0.15)
    assert 0.88 < record["coverage"] < 0.99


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
    ("option", "message"),
    [
        ("--batch-size 0", "Batch size must be a whole number from 1 to 5,000"),
        ("--particles 1", "Particles must be a whole number from 2 to 1,000"),
        ("--support -3", "Support must be a whole number from 1 to 5,000, not -3"),
        ("--support 99999", "Support must be a whole number from 1 to 5,000, not 99999"),
        ("--kernel x", 'Unknown kernel "x"'),
        ("--append", "--append needs --resume"),
        ("--overwrite", "--overwrite needs --save"),
        ("--model kfgp --particles 50", "--particles is for --model mpgp"),
        ("--poster --save m", "The poster's filter has no --save"),
        ("--poster --gate", "has no --save, --resume or --gate"),
    ],
)
def test_bad_settings_are_usage_errors(tprd, option, message):
    result = tprd("stream", "temperature", *option.split())
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_fit_is_no_checkpoint(tprd):
    write("log.csv", log_lines(50))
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


def test_a_kernel_on_named_columns(tprd):
    Path("log.csv").write_text("".join(log_lines(300)))
    words = ["stream", "log.csv", "--model", "kfgp", "--kernel", "dse(X)+linear(site)", "--json"]
    for more in (["--poster"], ["--save", "m"], ["--resume", "m"]):
        assert json.loads(tprd(*words, *more).stdout)["kernel"] == "dse(x)+linear(site)"
    assert "not one of the inputs" in tprd("stream", "log.csv", "--kernel", "dse(z)").stderr
