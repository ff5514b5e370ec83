"""Files that releases wrote, beside what they made of them. Never remake them to pass a test."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tprd_cli

FOLDER = Path(__file__).parent / "fixtures" / "format-1"
FITS = json.loads((FOLDER / "fits.json").read_text())


def predictions(tprd, model, table):
    """Today's and the release's, for the same rows."""
    then = pd.read_csv(table)
    inputs = then.loc[:, :"mean"].iloc[:, :-1].to_csv(index=False)
    now = pd.read_csv(io.StringIO(tprd("predict", model, "-", input=inputs).stdout))
    return now[then.columns], then


MODELS = [FOLDER / f"{name}.tprd" for name in [*FITS, "stream"]]
MODELS += sorted(FOLDER.with_name("format-2").glob("*.tprd"))


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_model_predicts_the_same_also_when_saved_again(tprd, tmp_path, path):
    (loaded := tprd_cli.load(path)).save(tmp_path / "again.tprd")
    # Rounding decides among equally good inducing points, so they differ between processors.
    problem = loaded.predictor.leader.problem if path.stem != "stream" else None
    slack = 0.02 if problem and not problem.is_exact and problem.predictor.points else 1e-8
    for model in (path, tmp_path / "again.tprd"):
        now, then = predictions(tprd, model, path.with_suffix(".csv"))
        pd.testing.assert_frame_equal(now, then, rtol=1e-6, atol=slack * then["sd"].min())


@pytest.mark.parametrize("name", FITS)
def test_a_fit_keeps_what_it_learned(name):
    model, then = tprd_cli.load(FOLDER / f"{name}.tprd"), FITS[name]
    assert model.hyperparameters == then["hyperparameters"]
    assert (model.nll, model.nu) == (then["nll"], then["nu"] or np.inf)
    assert (model.solver, model.iterations) == (then["solver"], then["iterations"])
    assert len(model.suspect) == then["rows"]
    assert model.leave_one_out().mean[:3] == pytest.approx(then["first_left_out"], rel=0.005)
    if "suspect" in then:
        assert np.flatnonzero(model.suspect).tolist() == then["suspect"]


def test_a_checkpoint_resumes_where_it_stopped(tprd, tmp_path):
    """It has learned 230 of the log's rows, the last 30 in a short batch."""
    saved = tmp_path / "resumed.tprd"
    words = ["--resume", FOLDER / "stream.tprd", "--save", saved, "--json"]
    record = json.loads(tprd("stream", FOLDER / "log.txt", *words).stdout)
    before = json.loads((FOLDER / "resumed.json").read_text())
    for count in ("rows", "batches", "scored"):
        assert record[count] == before[count]
    assert record["rmse"] == pytest.approx(before["rmse"], rel=0.02)
    now, then = predictions(tprd, saved, FOLDER / "resumed.csv")
    assert (abs(now["mean"] - then["mean"]) < 0.1 * then["sd"]).all()
    np.testing.assert_allclose(now["sd"], then["sd"], rtol=0.1)


def test_a_checkpoint_knows_its_workbook(tprd, tmp_path):
    """It has learned all 30 rows, with dates, truth values, labels and numbers."""
    words = ["--resume", FOLDER / "workbook-stream.tprd", "--save", tmp_path / "m", "--json"]
    assert json.loads(tprd("stream", FOLDER / "log.xlsx", *words).stdout)["rows"] == 30
