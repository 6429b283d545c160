"""Importing large libraries without paying for them at every garbage collection."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_objects() -> Iterator[None]:
    """Keep the collector away from what the block creates, now and later.

    A full collection over MLflow's modules takes as long as a short search, and counts against its budget.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
