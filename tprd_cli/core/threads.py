"""BLAS threads, which cost more than they give on small matrices."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

import scipy.linalg  # noqa: F401  The controller sees only libraries that are loaded.
from threadpoolctl import ThreadpoolController

THREADS_PAY_FROM = 1200  # rows


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def one_thread() -> AbstractContextManager[object]:
    limit: AbstractContextManager[object] = _pools().limit(limits=1)
    return limit


def threads_for(rows: int) -> AbstractContextManager[object]:
    """The user's threads for a large factorisation, one thread for a small one."""
    return nullcontext() if rows >= THREADS_PAY_FROM else one_thread()
