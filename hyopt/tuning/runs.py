"""The runs that a tuning pays for. A tuning that starts again replays its race from those that are on file."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hyopt.core.algorithm import Algorithm
from hyopt.core.arrays import Floats, digest
from hyopt.core.errors import InputError
from hyopt.migrations.format import UnknownFormat
from hyopt.migrations.tuning import RUNS


class Run(NamedTuple):
    algorithm: Algorithm
    instance: int
    seed: int


Launch = Callable[[Sequence[Run]], Iterator[tuple[int, float]]]
"""Yields the index and the best value of each run as it ends, or NaN if its settings were refused."""


def launch_here(
    task_for: Callable[[Run], Callable[[], float]], runs: Sequence[Run], executor: Executor | None = None
) -> Iterator[tuple[int, float]]:
    """A `Launch` in this process, or in an executor's."""
    if executor is None:
        return enumerate(task_for(run)() for run in runs)
    indices = {executor.submit(task_for(run)): index for index, run in enumerate(runs)}
    return ((indices[future], future.result()) for future in as_completed(indices))


class RunValues:
    """Gives the values of runs, and launches only those that it has not seen.

    `contexts` has a digest for each instance of all else that decides a value, so stale lines are never used.
    """

    def __init__(
        self, launch: Launch, contexts: Sequence[str], file: Path | None, watch: Callable[[int], None]
    ) -> None:
        self._launch, self._contexts, self._file, self._watch = launch, contexts, file, watch
        self._values = _read(file) if file else {}
        self._used: set[str] = set()

    def __call__(self, runs: Sequence[Run]) -> Floats:
        keys = [
            digest(json.dumps(run.algorithm.settings()), self._contexts[run.instance], run.seed)
            for run in runs
        ]
        self._used |= self._values.keys() & keys
        if missing := [
            *{key: run for key, run in zip(keys, runs, strict=True) if key not in self._values}.items()
        ]:
            for index, value in self._launch([run for _, run in missing]):
                self._enter(missing[index][0], value)
        return np.array([self._values[key] for key in keys])

    def _enter(self, key: str, value: float) -> None:
        self._values[key] = value
        self._used.add(key)
        if self._file:
            _append(self._file, {"run": key, "value": value if math.isfinite(value) else repr(value)})
        self._watch(len(self._used))


def _read(file: Path) -> dict[str, float]:
    """Start the file if there is none. A line that a kill cut short is passed over."""
    values = {}
    try:
        if not file.exists() or not file.stat().st_size:
            _append(file, {"format": RUNS.version, "holds": "tuning"})
        header, *lines = map(_parsed, file.read_bytes().split())
        if RUNS.upgraded(header).get("holds") != "tuning":
            raise UnknownFormat("it holds something else")
    except (UnknownFormat, ValueError) as reason:
        raise InputError(f"{file} is not the file of a tuning: {reason}. Name another.") from None
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    for line in lines:
        with suppress(KeyError, TypeError, ValueError):
            values[line["run"]] = float(line["value"])
    return values


def _parsed(line: bytes) -> dict:
    with suppress(ValueError):
        return json.loads(line)
    return {}


def _append(file: Path, line: dict[str, object]) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a", encoding="utf-8") as stream:
            stream.write("\n" + json.dumps(line, separators=(",", ":")))
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}.") from None
