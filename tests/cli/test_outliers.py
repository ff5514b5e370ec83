import json

import numpy as np
import pytest

X = np.linspace(0, 10, 50)
CLEAN = np.sin(X) + np.random.default_rng(0).normal(0, 0.05, 50)
BAD = [5, 20, 41]
LINES = [row + 5 for row in BAD]  # below a title, a blank line, the header and an incomplete row


def table(y):
    return "Run log\n\nx,y\n0.5,\n" + "".join(f"{a},{b}\n" for a, b in zip(X, y, strict=True))


DIRTY = table(CLEAN + 10 * np.isin(np.arange(50), BAD))


def test_suspects_are_named_by_their_line(tprd):
    found = json.loads(tprd("outliers", "-", "--json", input=DIRTY).stdout)["outliers"]
    assert [outlier["row"] for outlier in found] == LINES
    assert [outlier["observed"] for outlier in found] == pytest.approx(CLEAN[BAD] + 10)
    assert [outlier["expected"] for outlier in found] == pytest.approx(np.sin(X[BAD]), abs=0.15)
    assert all(outlier["probability"] > 0.99 for outlier in found)


def test_text_csv_and_figure(tprd, tmp_path):
    text = tprd("outliers", "-", "--plot", tmp_path / "o.svg", input=DIRTY).stdout
    assert [int(line.split()[0]) for line in text.splitlines()[-3:]] == LINES
    assert f">{LINES[-1]}</text>" in (tmp_path / "o.svg").read_text(encoding="utf-8")
    header, *rows = tprd("outliers", "-", "--csv", input=DIRTY).stdout.splitlines()
    assert header == "row,observed,expected,probability"
    assert [int(row.split(",")[0]) for row in rows] == LINES


def test_a_clean_table_has_none(tprd):
    assert "No suspect values" in tprd("outliers", "-", input=table(CLEAN)).stdout
    assert tprd("outliers", "-", "--csv", input=table(CLEAN)).stdout.count("\n") == 1
    assert "outliers" not in tprd("fit", "-", input=table(CLEAN)).stdout


@pytest.mark.parametrize("model", ["gpr", "tprd", "tprk"])
def test_a_plain_fit_suspects_the_same_rows(tprd, cases, model):
    def suspects(data, text=None):
        record = json.loads(tprd("fit", data, "--model", model, "--json", input=text).stdout)
        return record["suspect_rows"]

    assert suspects("-", DIRTY) == LINES
    assert suspects(cases / "parabola.csv") == []
