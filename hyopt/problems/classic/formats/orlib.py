"""QUBO in the OR-Library format: the number of instances, then for each `n entries` and `i j value` lines."""

from pathlib import Path

import numpy as np

from hyopt.core.arrays import Floats, Ints
from hyopt.core.errors import InputError
from hyopt.problems.classic.formats.numbers import Numbers, check_instance, reading, size

MAX_INSTANCES = 10_000
MAX_VARIABLES = 1_000_000
MAX_ENTRIES = 5_000_000


def read_qubo(path: str | Path, instance: int = 1) -> tuple[int, Ints, Floats]:
    """The number of variables, the pairs (m, 2) and their values. Each stands for Q[i, j] and Q[j, i]."""
    with reading(path, "an OR-Library QUBO file") as text:
        numbers = Numbers(text)
        if numbers.on_this_line() == 2:
            raise InputError(
                "its first line must be the number of instances, so add a line with 1. "
                "x'Qx is maximised: negate the values of a file that is meant to be minimised."
            )
        count = size(numbers.header("the number of instances", widths=(1,))[0], "instances", MAX_INSTANCES)
        check_instance(instance, count)
        instances = [_read_instance(numbers, number) for number in range(1, count + 1)]
        numbers.finish(f"instance {count}")
        variables, pairs, values = instances[instance - 1]
        _refuse_repeats(variables, pairs)
    return variables, pairs, values


def _read_instance(numbers: Numbers, number: int) -> tuple[int, Ints, Floats]:
    header = numbers.header(f"the numbers of variables and entries of instance {number}", widths=(2,))
    variables = size(header[0], "variables", MAX_VARIABLES)
    count = size(header[1], "entries", MAX_ENTRIES, least=0)
    return variables, *numbers.weighted_pairs(count, variables, f"entries of instance {number}")


def _refuse_repeats(variables: int, pairs: Ints) -> None:
    """A file that lists both triangles would silently double every interaction."""
    cells = np.sort(np.minimum(*pairs.T) * variables + np.maximum(*pairs.T))
    if (repeats := cells[1:][cells[1:] == cells[:-1]]).size:
        i, j = divmod(int(repeats[0]), variables)
        raise InputError(f"it lists the pair {i + 1} {j + 1} twice. Q is symmetric, so list each pair once.")
