"""Keeps a stream's checkpoint on disk up to date, with one writer at a time."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from time import monotonic

from filelock import FileLock, Timeout

from tprd_cli.encoding.feed import State
from tprd_cli.encoding.model_files import Stored, write_model
from tprd_cli.errors import InputError
from tprd_cli.notes import note

SAVING_SHARE = 0.05  # of the time, at most, goes to checkpoints
LEAST_PAUSE = 1.0  # seconds between two checkpoints


@contextmanager
def sole_writer(path: str) -> Iterator[None]:
    """Take it before reading the checkpoint. The system frees it if the process is killed."""
    destination = Path(path).resolve()
    try:
        held = FileLock(destination.with_name(f".{destination.name}.lock")).acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another tprd stream is writing {path}; try again when it has ended."
        ) from None
    with held:
        yield


@contextmanager
def autosave(path: str | None) -> Iterator[Callable[[State], None]]:
    """Gives `keep(state)`. With a path, the latest is written soon, and however the block ends.

    A thread does the writing, since the caller may wait on a pipe for hours.
    """
    if path is None:
        yield lambda state: None
        return
    latest: State | None = None
    written, has_ended = latest, Event()

    def write() -> None:
        nonlocal written
        if (state := latest) and state is not written:
            write_model(path, Stored(*state))
            written = state

    def write_now_and_then() -> None:
        pause = LEAST_PAUSE
        while not has_ended.wait(pause):
            began = monotonic()
            write()
            pause = max(LEAST_PAUSE, (monotonic() - began) / SAVING_SHARE)

    def keep(state: State) -> None:
        nonlocal latest
        latest = state
        if writer.done():
            writer.result()  # Raises the error that ended it, such as a full disk.

    is_complete = False
    with ThreadPoolExecutor(1) as thread:
        writer = thread.submit(write_now_and_then)
        try:
            yield keep
            is_complete = True
        finally:
            has_ended.set()
            thread.submit(write).result()
            if latest and not is_complete:
                rows = latest.checkpoint.learner.tally.rows
                note(f"{path} has learned {rows:,} rows; go on with --resume {path}.")
