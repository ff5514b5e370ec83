"""Two routes to a UCI data set. Each gives its columns in UCI's order, unchecked."""

import io
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any
from urllib.request import urlopen
from zipfile import ZipFile

from tprd_cli.datasets.catalogue import Source
from tprd_cli.errors import InputError
from tprd_cli.reading.reader import read_table

ARCHIVES = "https://archive.ics.uci.edu/static/public"
DEADLINE_SECONDS = 20.0
_MAX_BYTES = 5_000_000  # The largest of the files has 125,000.


def archive_url(entry: Source) -> str:
    return f"{ARCHIVES}/{entry.id}/{entry.archive}"


def by_client(entry: Source) -> list[Any]:
    from ucimlrepo import fetch_ucirepo

    # Its split into features and targets is wrong for several sets.
    frame = fetch_ucirepo(id=entry.id).data.original
    if "color" in frame:  # It serves red and white wines as one table.
        frame = frame[frame["color"] == "red"]
    return [column for _, column in frame.items()]


def by_archive(entry: Source) -> list[Any]:
    with urlopen(archive_url(entry), timeout=DEADLINE_SECONDS) as response:
        archive = ZipFile(io.BytesIO(response.read(_MAX_BYTES)))
    with archive.open(entry.file) as member, TemporaryDirectory() as folder:
        path = Path(folder, entry.file)
        path.write_bytes(member.read(_MAX_BYTES))
        return list(read_table(path).columns)


def within_deadline(route: Callable[[Source], list[Any]], entry: Source) -> list[Any]:
    """ucimlrepo has no timeout, so the route runs in a thread that can be left behind."""
    outcome: Future[list[Any]] = Future()

    def run() -> None:
        try:
            outcome.set_result(route(entry))
        except Exception as error:  # The client lets through whatever a bad answer causes.
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()
    try:
        return outcome.result(DEADLINE_SECONDS)
    except TimeoutError:
        raise InputError(f"UCI did not answer within {DEADLINE_SECONDS:g} s.") from None
    except Exception as error:
        raise InputError(f"The download failed ({error}).") from error
