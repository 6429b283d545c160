"""Keeping linear algebra on one thread."""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[object]:
    """On small matrices the threads of NumPy and SciPy only wait for each other, and their number changes roundings."""
    return _controller().limit(limits=1, user_api="blas")
