"""Lets a long command save its work when it is told to stop."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import current_thread, main_thread

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def orderly_stop(*, reads_stdin: bool) -> Iterator[Callable[[], None]]:
    """Ctrl-C, SIGTERM and SIGHUP unwind the block, and only then have their usual effect.

    If standard input is idle, the first signal ends that input instead, so that the rows which
    wait for their batch to fill still arrive. Call the given function once they are dealt with.
    """
    received: list[int] = []

    def stop(number: int, frame: object) -> None:
        received.append(number)
        if not (len(received) == 1 and reads_stdin and _end_idle_stdin()):
            raise KeyboardInterrupt

    def stop_if_told() -> None:
        if received:
            raise KeyboardInterrupt

    # Only the main thread may set a handler, and a signal that nohup ignores must stay ignored.
    heeded = [each for each in _SIGNALS if signal.getsignal(each) not in (signal.SIG_IGN, None)]
    usual = {
        each: signal.signal(each, stop) for each in heeded if current_thread() is main_thread()
    }
    try:
        yield stop_if_told
    finally:
        for each, handler in usual.items():
            signal.signal(each, handler)
        if received and received[0] != signal.SIGINT:
            signal.raise_signal(received[0])


def _end_idle_stdin() -> bool:
    """Python repeats a read that a signal interrupted, and it then finds the end of a file."""
    if sys.platform == "win32":  # It cannot tell whether a pipe is idle.
        return False
    from fcntl import ioctl
    from termios import FIONREAD

    try:
        if any(ioctl(sys.stdin, FIONREAD, bytes(4))):
            return False  # More is waiting, so what has been read may end within a line.
    except OSError:
        return False
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    return True
