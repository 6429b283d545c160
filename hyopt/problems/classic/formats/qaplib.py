"""Quadratic assignment in the QAPLIB format: n, then two n × n matrices, wrapped in any way."""

from pathlib import Path

from hyopt.core.arrays import Floats
from hyopt.core.errors import InputError
from hyopt.problems.classic.formats.numbers import Numbers, reading, size

MAX_SIZE = 2_000


def read_qap(path: str | Path) -> tuple[Floats, Floats]:
    """The matrices A and B of the cost Σ A[i, j] B[p(i), p(j)]."""
    with reading(path, "a QAPLIB instance") as text:
        numbers = Numbers(text)
        # Some copies note the best known value after n.
        header = numbers.take(2 if numbers.on_this_line() == 2 else 1, "the header")
        n = size(header[0], "facilities", MAX_SIZE)
        if len(header) == 2 and len(numbers) == n:
            raise InputError("it holds a solution. Give the instance, which usually ends in .dat.")
        first, second = numbers.take(2 * n * n, f"two {n} × {n} matrices").reshape(2, n, n)
        if len(numbers) == n * n:
            raise InputError("it has a third matrix, and linear costs are not supported.")
        numbers.finish(f"the two {n} × {n} matrices")
    return first, second
