"""Flow shops: `jobs machines [seed upper lower]`, then a line of times for each machine (Taillard's format)
or a line of `machine time` pairs for each job (the OR-Library's).
"""

import re
from pathlib import Path

import numpy as np

from hyopt.core.arrays import Floats
from hyopt.core.errors import InputError
from hyopt.problems.classic.formats.numbers import Numbers, check_instance, reading, size

MAX_JOBS = 10_000
MAX_MACHINES = 1_000

_LABEL = re.compile(r"^[ \t]*+(?:number|nb|processing|times)\b[^\d\n]*+$", re.IGNORECASE | re.MULTILINE)
# The OR-Library sets its instances apart with rules of plus signs, and describes each in words.
_RULE = re.compile(r"^[ \t]*+\+{5}", re.MULTILINE)
_PROSE = re.compile(r"^.*[A-Za-z+].*$", re.MULTILINE)


def read_flowshop(path: str | Path, instance: int = 1) -> Floats:
    """The processing times, with a row for each machine and a column for each job."""
    with reading(path, "a flow shop") as text:
        numbers = Numbers((_PROSE if _RULE.search(text) else _LABEL).sub("", text))
        instances = [_read_instance(numbers)]
        while len(numbers):
            instances.append(_read_instance(numbers))
        check_instance(instance, len(instances))
    return instances[instance - 1]


def _read_instance(numbers: Numbers) -> Floats:
    header = numbers.header("the numbers of jobs and machines", widths=(2, 3, 4, 5))
    jobs, machines = size(header[0], "jobs", MAX_JOBS), size(header[1], "machines", MAX_MACHINES)
    if _has_pairs(numbers, jobs, machines):
        pairs = numbers.table(jobs, 2 * machines, "jobs", "a machine and its time, for each machine")
        if not _in_order(pairs[:, ::2]):
            raise InputError("its jobs do not all visit the machines in order, so it is a job shop.")
        times = pairs[:, 1::2].T.copy()
    else:
        times = numbers.table(machines, jobs, "machines", "one machine's time for each job")
    if times.min() < 0:
        raise InputError(f"it has the negative processing time {times.min():g}.")
    return times


def _has_pairs(numbers: Numbers, jobs: int, machines: int) -> bool:
    if numbers.on_this_line() != 2 * machines:
        return False
    if jobs != 2 * machines:
        return True
    # A line of either format is this long, so only the machines' numbers tell them apart.
    ahead = numbers.peek(2 * jobs * machines)
    return len(ahead) == 2 * jobs * machines and _in_order(ahead[::2].reshape(jobs, machines))


def _in_order(routes: Floats) -> bool:
    return any((routes == first + np.arange(routes.shape[1])).all() for first in (0, 1))
