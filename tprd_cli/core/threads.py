"""BLAS threads, which cost more than they give on small matrices."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache
from threading import Lock

import scipy.linalg  # noqa: F401  The controller sees only libraries that are loaded.
from threadpoolctl import ThreadpoolController

THREADS_PAY_FROM = 1200  # rows
# OpenBLAS's threaded `syrk`, which `potrf` calls, has crashed at 24,000 rows. Where it does so
# depends on the processor, hence the margin.
THREADS_ARE_SAFE_TO = 10_000

_lock, _limit, _holders = Lock(), ExitStack(), 0


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_thread() -> Iterator[None]:
    """The limit is the whole process's, so the first caller sets it and the last one lifts it."""
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(_pools().limit(limits=1))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()


def threads_for(rows: int) -> AbstractContextManager[object]:
    """The user's threads where they pay and are safe, and otherwise one."""
    return nullcontext() if THREADS_PAY_FROM <= rows <= THREADS_ARE_SAFE_TO else one_thread()
