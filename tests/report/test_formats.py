import csv
import io
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from tprd_cli.report.formats import Estimate, ResultTable, csv_text

AWKWARD = ["=cmd|x", "50%_$a", "a|b", "[x]", "*{y}\\~^#&", "two\nlines", "<b>", "σ_f, ℓ, Δλ, μm²"]
TABLE = ResultTable(
    ["=name", "MSE"],
    [[name, Estimate(-0.5, -1.0, 0.25, bold=True)] for name in AWKWARD],
    title="100% of $",
    digits=".2f",
)


def parsed(text):
    return list(csv.reader(io.StringIO(text)))


def test_csv_splits_estimates_into_numbers_and_defuses_formulas():
    header, first, *rest = parsed(TABLE.csv())
    assert header == ["'=name", "MSE", "MSE low", "MSE high"]
    assert first == ["'=cmd|x", "-0.5", "-1", "0.25"]
    assert [row[0] for row in rest] == AWKWARD[1:]


def test_markdown_keeps_two_cells_on_every_line():
    lines = [line for line in TABLE.markdown().splitlines() if line.startswith("|")]
    assert len(lines) == len(AWKWARD) + 2
    assert {line.replace("\\|", "").count("|") for line in lines} == {3}
    assert r"50%\_\$a" in lines[3]
    assert "**-0.50 [-1.00, 0.25]**" in lines[3]


def test_text_does_not_reformat_text_that_looks_like_a_number():
    assert ResultTable(["id", "n"], [["007", 1.23456], ["1e3", None]]).text().split()[4:] == [
        "007",
        "1.235",
        "1e3",
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(tmp_path):
    (tmp_path / "a.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
        + TABLE.latex()
        + r"\end{document}",
        encoding="utf-8",
    )
    run = subprocess.run(["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stdout


def test_latex_keeps_text_as_text():
    lines = [" ".join(line.split()) for line in TABLE.latex().splitlines()]
    assert r"{}50\%\_\$a & \textbf{\ensuremath{-}0.50 [\ensuremath{-}1.00, 0.25]} \\" in lines
    assert any(line.startswith("{}[x] &") for line in lines)
    assert TABLE.latex().isascii()


def test_a_percentage_does_not_start_a_latex_comment():
    table = ResultTable(["a", "b"], [[0.5, Estimate(0.1, 0.0, 0.2)]], digits=".0%")
    assert r"{}50\% & 10\% [0\%, 20\%] \\" in table.latex()


def test_a_frame_keeps_its_numbers_and_defuses_its_text():
    frame = pd.DataFrame(
        {"@a": ["-1,5", "-1+1", None, "-2e-3"], "b": [0.1 + 0.2, np.nan, -1e-300, 2.0]}
    )
    assert parsed(csv_text(frame)) == [
        ["'@a", "b"],
        ["-1,5", "0.30000000000000004"],
        ["'-1+1", ""],
        ["", "-1e-300"],
        ["-2e-3", "2.0"],
    ]
    assert len(parsed(csv_text(frame, header=False))) == 4
