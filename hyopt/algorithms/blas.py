"""Keeping linear algebra on one thread: the matrices are small, and rounding must not depend on the cores."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any


def one_thread() -> AbstractContextManager[object]:
    return load_blas().limit(limits=1)


@cache
def load_blas() -> Any:
    """Methods call this as they start, so that loading is outside the budget."""
    import scipy.linalg  # noqa: F401 - It brings a BLAS of its own.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
