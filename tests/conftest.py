import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from tprd_cli import notes
from tprd_cli.cli.main import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    monkeypatch.setenv("TPRD_OFFLINE", "1")
    monkeypatch.setenv("TPRD_DATA_DIR", str(tmp_path / "data-dir"))


@pytest.fixture
def extra_data():
    """The folder with `uci/` and `bench/`, which the repository may not carry."""
    folder = os.environ.get("TPRD_EXTRA_DATA")
    if not folder:
        pytest.skip("TPRD_EXTRA_DATA does not name a folder with uci/ and bench/")
    return Path(folder)


@pytest.fixture
def cases():
    """Small synthetic tables, each with one kind of trouble."""
    return Path(__file__).parent / "cases"


@pytest.fixture
def heard():
    """The notes that the test's calls give."""
    sentences = []
    with notes.sent_to(sentences.append):
        yield sentences


@pytest.fixture
def tprd():
    """Runs the command line in this process; a traceback fails the test."""

    def run(*arguments, input=None):
        words = [str(argument) for argument in arguments]
        return CliRunner().invoke(main, words, input=input, catch_exceptions=False)

    return run
