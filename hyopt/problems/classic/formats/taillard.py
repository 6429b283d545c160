"""Flow shops in Taillard's format: `jobs machines [seed upper lower]`, then a line for each machine."""

import re
from pathlib import Path

from hyopt.core.arrays import Floats
from hyopt.core.errors import InputError
from hyopt.problems.classic.formats.numbers import Numbers, check_instance, reading, size

MAX_JOBS = 10_000
MAX_MACHINES = 1_000

_LABEL = re.compile(r"^[ \t]*+(?:number|nb|processing|times)\b[^\d\n]*+$", re.IGNORECASE | re.MULTILINE)


def read_flowshop(path: str | Path, instance: int = 1) -> Floats:
    """The processing times, with a row for each machine and a column for each job."""
    with reading(path, "a Taillard flow shop") as text:
        numbers = Numbers(_LABEL.sub("", text))
        instances = [_read_instance(numbers)]
        while len(numbers):
            instances.append(_read_instance(numbers))
        check_instance(instance, len(instances))
    return instances[instance - 1]


def _read_instance(numbers: Numbers) -> Floats:
    header = numbers.header("the numbers of jobs and machines", widths=(2, 3, 4, 5))
    jobs, machines = size(header[0], "jobs", MAX_JOBS), size(header[1], "machines", MAX_MACHINES)
    times = numbers.table(machines, jobs, "machines", "one machine's time for each job")
    if times.min() < 0:
        raise InputError(f"it has the negative processing time {times.min():g}.")
    return times
