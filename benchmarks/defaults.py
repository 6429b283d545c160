"""The trial of the defaults: their worst case over many kinds of generated problem."""

from benchmarks import coverage, defaults_classic, defaults_tables
from benchmarks.harness import Table


def measure() -> list[Table]:
    return [*defaults_tables.measure(), *defaults_classic.measure(), *coverage.measure()]
