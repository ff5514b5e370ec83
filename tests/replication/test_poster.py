import numpy as np
import pandas as pd
import pytest

from tprd_cli.replication.poster import protocol
from tprd_cli.replication.poster.claims import STUDY, claims
from tprd_cli.replication.poster.data import make_stream, on_sphere
from tprd_cli.replication.poster.tables import section
from tprd_cli.replication.records import Records, joined


@pytest.fixture
def records():
    return joined([Records.committed(STUDY, data) for data in STUDY.data])


def changed(records):
    return [claim.statement for claim in claims(records) if not claim.as_expected]


def test_the_committed_verdicts_are_the_expected_ones(records):
    assert changed(records) == []


def test_a_worse_mpgp_changes_a_verdict(records):
    records.loc[records["model"] == "MPGP", "nmse"] *= 3
    assert changed(records) == ["MPGP beats KFGP in NMSE on f1 and f2."]


@pytest.mark.parametrize(("size", "power"), [("N", 2), ("T", 2), ("S", 4)])
def test_a_steeper_cost_changes_its_verdict(records, size, power):
    cost = records["experiment"] == "cost"
    records.loc[cost, "seconds"] = records.loc[cost, size] ** power
    assert ["O(N·T·S³)" in statement for statement in changed(records)] == [True]


def test_a_job_reproduces_its_committed_records(records):
    fresh = pd.DataFrame(protocol.jobs("f2")[0]()).query("experiment == 'curve'")
    old = records.query("data == 'f2' and experiment == 'curve' and seed == 0 and kernel == 'SE'")
    np.testing.assert_allclose(fresh[["nmse", "mnlp"]], old[["nmse", "mnlp"]], rtol=1e-3)


def test_the_report_links_the_files_that_it_writes(records):
    report = section(records)
    assert all(f"({name})" in report.body for name in report.files)
    assert "our own choice" in report.introduction


def test_test_cells_are_never_learned_and_the_date_line_is_no_edge():
    stream = make_stream("temperature", 0, test_cells=700)
    assert not set(map(tuple, stream.X)) & set(map(tuple, stream.X_test))
    east, west = on_sphere(np.array([[0.0, 179], [0, -179]]))
    assert np.linalg.norm(east - west) == pytest.approx(np.radians(2), rel=1e-3)
