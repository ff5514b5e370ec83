"""The command as a process whose standard streams are closed, or cannot take more."""

import os
import subprocess
import sys
from pathlib import Path
from threading import Event
from unittest.mock import Mock

import pytest
from click.testing import CliRunner

from tprd_cli.cli import data, options
from tprd_cli.cli.main import main
from tprd_cli.datasets.catalogue import packaged

posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")


def shell(line, folder, unbuffered=""):
    define = 'tprd() { "$0" -c "from tprd_cli.cli.main import main; main()" "$@"; }; '
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"}
    command = ["sh", "-c", define + line, sys.executable]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@posix
def test_closed_streams_are_empty_ones(tmp_path):
    assert shell("tprd fit - <&-", tmp_path).stderr == "Error: standard input is empty.\n"
    assert shell("tprd fit servo --save m >&- 2>&-", tmp_path).returncode == 0
    assert (tmp_path / "m").is_file()


@posix
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_that_is_cut_short_is_an_error(tprd, tmp_path, unbuffered):
    tprd("fit", "servo", "--save", tmp_path / "m")
    line = f'ulimit -f 1; tprd predict m "{packaged("data/servo.csv")}" > out.csv'
    result = shell(line, tmp_path, unbuffered)
    assert (result.returncode, result.stderr) == (1, "Error: File too large.\n")


@posix
def test_help_that_cannot_be_written_is_one_sentence(tmp_path):
    result = shell("ulimit -f 0; tprd --help > out", tmp_path)
    assert (result.returncode, result.stderr) == (1, "Error: File too large.\n")


def test_progress_shows_though_no_step_ends(monkeypatch):
    shown = Event()
    monkeypatch.setattr(options, "_QUIET_SECONDS", 0.01)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(sys.stderr, "write", lambda text: "Waiting" in text and shown.set())
    with options.progress("Waiting"):
        assert shown.wait(30)


def test_output_is_utf_8_in_any_locale(monkeypatch):
    monkeypatch.setattr(data.loading, "data_folder", lambda: Path("ν"))
    assert "ν".encode() in CliRunner(charset="cp1252").invoke(main, ["data", "list"]).stdout_bytes


def test_a_folder_that_refuses_files_is_tried_once(tprd, tmp_path, monkeypatch):
    refuse = Mock(side_effect=PermissionError(13, "Permission denied"))
    monkeypatch.setattr(os, "open", refuse)
    for words in (["fit", "servo", "--save", tmp_path / "m"], ["tables", "--out", tmp_path]):
        assert tprd(*words).stderr.endswith(": Permission denied.\n")
    assert refuse.call_count == 2
