"""Keeps the manual in step with the code. Run as a script, it rewrites the pages' output."""

import re
import runpy
import shlex
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import pytest
from click.testing import CliRunner

from tprd_cli.cli.main import main

DOCS = Path(__file__).parents[1] / "docs"
STEP = re.compile(r"```console\n\$ tprd (.*?)\n(.*?)```", re.DOTALL)
QUOTING = {"tutorial.md": 5, "../README.md": 2}  # commands with their output
NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def help_pages(command=main, name="tprd", parent=None):
    context = click.Context(command, parent, name, terminal_width=96, **command.context_settings)
    yield context.command_path, command.get_help(context)
    for child in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from help_pages(command.get_command(context, child), child, context)


def command_reference():
    introduction = "".join(page("commands.md").partition("-->\n")[:2])
    sections = (f"\n## `{name}`\n\n```text\n{text}\n```\n" for name, text in help_pages())
    return introduction + "".join(sections)


def rerun(step):
    output = CliRunner().invoke(main, shlex.split(step[1])).stdout
    return f"```console\n$ tprd {step[1]}\n{output}```"


@pytest.fixture
def examples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(DOCS / "examples", tmp_path / "examples"))


def test_the_command_reference_is_current():
    assert page("commands.md").split() == command_reference().split(), f"Run {__file__}"


def test_every_help_has_examples():
    assert [name for name, text in help_pages() if "Example" not in text] == []


@pytest.mark.parametrize(("name", "count"), QUOTING.items())
def test_a_page_shows_what_its_commands_print(tprd, examples, name, count):
    steps = STEP.findall(page(name))
    assert len(steps) == count
    for command, shown in steps:
        result = tprd(*shlex.split(command))
        assert result.exit_code == 0
        # Steps to converge, and last digits, differ between processors.
        printed, shown = (re.sub(r"\d+ iterations", "", text) for text in (result.stdout, shown))
        assert re.findall("[A-Za-z]+", printed) == re.findall("[A-Za-z]+", shown)
        expected = pytest.approx(list(map(float, NUMBER.findall(shown))), rel=0.01, abs=0.011)
        assert list(map(float, NUMBER.findall(printed))) == expected


def test_the_python_examples_run(examples):
    blocks = re.findall(
        r"```python\n(.*?)```", page("python.md") + page("model-files.md"), re.DOTALL
    )
    Path("example.py").write_text("".join(blocks), encoding="utf-8")
    names = runpy.run_path("example.py")
    assert names["lower"] < names["np"].sin(2.5) < names["upper"]


if __name__ == "__main__":
    (DOCS / "commands.md").write_text(command_reference(), encoding="utf-8")
    with TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(DOCS / "examples", folder, dirs_exist_ok=True)
        for name in QUOTING:
            (DOCS / name).write_text(STEP.sub(rerun, page(name)), encoding="utf-8")
        for figure in ("runs.png", "effects.png"):
            shutil.copy(figure, DOCS / "examples")
