"""The one channel for notes: sentences that tell the user what was skipped, assumed or chosen."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str], object]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


class DataWarning(UserWarning):
    """Something about the data that a command would print as a note."""


def note(*sentences: str) -> None:
    if listener := _listener.get():
        for sentence in sentences:
            listener(sentence)


@contextmanager
def sent_to(listener: Listener | None) -> Iterator[None]:
    """Within the block, notes go to this listener alone; None drops them."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def as_warnings() -> Iterator[None]:
    """For the body of a public function: its notes become warnings at the caller's line."""
    heard: list[str] = []
    with sent_to(heard.append):
        yield
    for sentence in heard:
        warnings.warn(sentence, DataWarning, stacklevel=4)
