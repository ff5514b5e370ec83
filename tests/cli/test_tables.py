import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tprd_cli.cli import studies
from tprd_cli.datasets.loading import load_arrays
from tprd_cli.replication import records
from tprd_cli.replication.section import Section
from tprd_cli.replication.study import Claim, Study

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "results"
OLD = "# old versions\nexperiment,rows\ncount,308\n"


@pytest.fixture
def toy(monkeypatch, tmp_path):
    """A study that counts the rows of a bundled set and of one that cannot be had."""

    def jobs(data):
        _, y = load_arrays(data)
        return [lambda: [{"experiment": "count", "rows": len(y)}]]

    def claims(frame):
        return [Claim("There are rows.", True, f"{frame['rows'].sum()} of them.")]

    files = {"a.txt": b"a", "b.txt": b"b"}
    study = Study("toy", ("space", "yacht"), jobs, claims, {})
    monkeypatch.setattr(studies, "STUDIES", [(study, lambda _: Section("Toy", "", "", files))])
    monkeypatch.setattr(records, "COMMITTED", tmp_path)
    (tmp_path / "toy-yacht.csv").write_text(OLD)
    return files


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_set_that_cannot_be_had_keeps_its_records_and_is_marked(tprd, toy, tmp_path):
    out = tmp_path / "new" / "out"
    result = tprd("tables", "--out", out, "--jobs", 1)
    assert result.exit_code == 0 and "Not re-run: yacht." in result.stdout
    assert "yacht_hydrodynamics.data" in result.stderr
    assert (out / "records" / "toy-yacht.csv").read_text() == OLD
    assert "NumPy" in (out / "records" / "toy-space.csv").read_text()
    readme = (out / "README.md").read_text(encoding="utf-8")
    assert "331 of them." in readme and "committed records: yacht." in readme


def test_an_interrupt_while_writing_changes_nothing(tprd, toy, tmp_path, monkeypatch):
    out = tmp_path / "out"
    tprd("tables", "--out", out, "--jobs", 1)
    before, open_file = contents(out), Path.open
    drafts = []

    def interrupt_the_second(path, *given, **named):
        drafts.extend([path] * (path.suffix == ".part"))
        if len(drafts) == 2:
            drafts.append(None)
            raise KeyboardInterrupt
        return open_file(path, *given, **named)

    toy["a.txt"] = b"changed"
    monkeypatch.setattr(Path, "open", interrupt_the_second)
    assert tprd("tables", "--out", out, "--jobs", 1).exit_code == 1
    assert contents(out) == before


def test_a_folder_that_cannot_be_written_is_refused_before_the_run(tprd, toy, tmp_path):
    result = tprd("tables", "--out", tmp_path / "toy-yacht.csv" / "out")
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: Cannot write to the folder")


def test_someone_elses_readme_is_not_replaced(tprd, toy, tmp_path):
    (tmp_path / "README.md").write_text("Mine")
    assert tprd("tables", "--out", tmp_path).exit_code == 1
    assert (tmp_path / "README.md").read_text() == "Mine"


@pytest.mark.parametrize(("study", "render"), studies.STUDIES, ids=lambda s: getattr(s, "name", ""))
def test_the_committed_results_follow_from_the_committed_records(study, render):
    frame = records.joined([records.Records.committed(study, data) for data in study.data])
    assert [claim for claim in study.claims(frame) if not claim.as_expected] == []
    for name, content in render(frame).files.items():
        assert (RESULTS / name).is_file()
        if name.endswith((".md", ".tex")):
            assert (RESULTS / name).read_text(encoding="utf-8") == content.decode()


@pytest.mark.parametrize("page", ["README.md", "docs/replication.md"])
def test_the_figures_that_the_docs_quote_are_those_of_the_results(page):
    quotes = re.findall(r"^ *> (.+)$", (ROOT / page).read_text(encoding="utf-8"), re.MULTILINE)
    readme = (RESULTS / "README.md").read_text(encoding="utf-8")
    assert quotes and [quote for quote in quotes if quote not in readme] == []


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_every_committed_table_compiles_and_fits_its_page(tmp_path):
    tables = [path.read_text(encoding="utf-8") for path in sorted(RESULTS.glob("*.tex"))]
    (tmp_path / "all.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
        + r"\clearpage".join(tables)
        + r"\end{document}",
        encoding="utf-8",
    )
    command = ["pdflatex", "-halt-on-error", "all.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert len(tables) >= 7 and run.returncode == 0, run.stdout
    assert b"Float too large" not in run.stdout
