"""`verify` on the real study, of which a few jobs run and the rest replay their records."""

import math
from dataclasses import replace

import numpy as np
import pytest

from tprd_cli.cli import studies
from tprd_cli.core.likelihoods import StudentT
from tprd_cli.datasets.loading import load_arrays
from tprd_cli.evaluation import splits
from tprd_cli.replication import records
from tprd_cli.replication.paper import protocol as paper
from tprd_cli.replication.paper.claims import STUDY
from tprd_cli.replication.records import Records

KEY = ["experiment", "outliers", "seed", "kernel", "model", "nu"]


@pytest.fixture
def verify(tprd, monkeypatch):
    def run(data, experiment, kernel, outliers=0, *options):
        def experiments(name):
            wanted = (data, experiment, kernel, outliers)
            return [e for e in all_of(name) if (name, e.name, e.kernel, e.outliers) == wanted]

        def jobs(name):
            fresh = {tuple(map(r.get, KEY)): r for job in paper.jobs(name) for r in job()}
            assert fresh or name != data
            old = Records.committed(STUDY, name).frame.drop(columns="data").to_dict("records")
            return [lambda: [r | fresh.get(tuple(map(r.get, KEY)), {}) for r in old]]

        all_of = paper.experiments
        monkeypatch.setattr(paper, "experiments", experiments)
        monkeypatch.setattr(studies, "STUDIES", [(replace(STUDY, jobs=jobs), None)])
        return tprd("verify", "--jobs", 1, *options)

    return run


@pytest.fixture
def uci_files(extra_data, monkeypatch):
    monkeypatch.setenv("TPRD_DATA_DIR", str(extra_data / "uci"))


def test_it_passes_and_shows_what_is_known_not_to_hold(verify):
    result = verify("servo", "theorem", "dse")
    assert result.exit_code == 0, result.stdout
    assert "[does not hold] Under outliers, GPR's MSE is" in result.stdout
    assert "Not re-run: paper on stock, paper on yacht." in result.stdout


def test_strict_fails_on_a_set_that_was_not_re_run(verify):
    result = verify("servo", "theorem", "linear", 0, "--strict")
    assert result.exit_code == 1 and "Not re-run: paper on stock, paper on yacht." in result.stdout


def test_strict_passes_with_every_set(verify, uci_files):
    assert verify("stock", "band", "linear", 0, "--strict").exit_code == 0


def test_a_wrong_likelihood_fails(verify, monkeypatch):
    """Eq. 20 with ν + n − 1 for ν + n."""
    misfit, slopes = StudentT.misfit, StudentT.slopes
    monkeypatch.setattr(StudentT, "misfit", lambda self, quad, n: misfit(self, quad, n - 1))
    monkeypatch.setattr(StudentT, "slopes", lambda self, quad, n: slopes(self, quad, n - 1))
    result = verify("servo", "theorem", "dse")
    assert result.exit_code == 1 and "Changed verdict: Theorem 2" in result.stdout


def test_a_wrong_constant_in_the_likelihood_fails(verify, monkeypatch):
    misfit = StudentT.misfit
    monkeypatch.setattr(StudentT, "misfit", lambda *given: misfit(*given) + math.log(2))
    result = verify("servo", "theorem", "se")
    assert result.exit_code == 1 and "Changed verdict: Theorem 1" in result.stdout


def test_a_wrong_stock_target_fails(verify, uci_files, monkeypatch):
    X, y = load_arrays("stock")
    monkeypatch.setattr(paper, "load_arrays", lambda name: (np.c_[X[:, 1:], y], X[:, 0]))
    result = verify("stock", "band", "linear")
    assert result.exit_code == 1
    assert "Changed verdict: No other published" in result.stdout
    assert "Drift: paper-stock.csv, band" in result.stdout


def test_outliers_left_out_fail(verify, monkeypatch):
    monkeypatch.setitem(splits.CORRUPTIONS, "shift", lambda y, rng: y)
    result = verify("servo", "band", "se", 0.05)
    assert result.exit_code == 1 and "Drift: paper-servo.csv, band" in result.stdout


def every_25th(column):
    return column.mask(np.arange(len(column)) % 25 == 0)


DAMAGE = {
    "coverage": ("robust", lambda f: f.assign(coverage=f["coverage"] * 0 + 1)),
    "maps": ("poster", lambda f: f.assign(**{c: 0 * f[c] for c in f if c.startswith("SE")})),
    "converged": ("paper", lambda f: f.assign(converged=0)),
    "likelihoods": ("paper", lambda f: f.assign(nll=every_25th(f["nll"]))),
    "a known miss": ("paper", lambda f: f.assign(mse=f["mse"].mask(f["seed"] == 50))),
}


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("damage", [None, *DAMAGE])
def test_senseless_records_fail_even_once_committed(
    tprd, monkeypatch, tmp_path, damage, is_committed
):
    name, change = DAMAGE.get(damage, ("poster", lambda frame: frame))
    (study,) = (each for each, _ in studies.STUDIES if each.name == name)
    frames = {d: change(Records.committed(study, d).frame.drop(columns="data")) for d in study.data}
    if is_committed:
        monkeypatch.setattr(records, "COMMITTED", tmp_path)
        for data, frame in frames.items():
            (tmp_path / f"{name}-{data}.csv").write_text("#\n" + frame.to_csv(index=False), "utf-8")
    replayed = replace(study, jobs=lambda data: [lambda: frames[data].to_dict("records")])
    monkeypatch.setattr(studies, "STUDIES", [(replayed, None)])
    assert tprd("verify", "--strict", "--jobs", 1).exit_code == bool(damage)
