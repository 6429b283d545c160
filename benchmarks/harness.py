"""What the benchmark topics share. A topic's `measure()` returns a list of `Table`."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits


@dataclass(frozen=True)
class Table:
    """Figures with the method that gave them. `peers` are the names of installed distributions."""

    title: str
    method: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    peers: Sequence[str] = ()

    def markdown(self) -> str:
        versions = ", ".join(f"{peer} {version(peer)}" for peer in self.peers)
        method = " ".join(self.method.split()) + (f" Peers: {versions}." if versions else "")
        lines = [self.columns, ["---"] * len(self.columns), *self.rows]
        body = "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
        return f"### {self.title}\n\n{method}\n\n{body}\n"


def data_folder() -> Path:
    """The folder of real tables and benchmark instances."""
    if not os.environ.get("HYOPT_DATA"):
        raise SystemExit("Set HYOPT_DATA to the data folder; docs/development.md lists its files.")
    return Path(os.environ["HYOPT_DATA"])


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The shortest time of several calls, which is the least disturbed by other work on the machine."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def spread(function: Callable[..., Any], jobs: Iterable[tuple[Any, ...]]) -> list[Any]:
    """Call a function on each job's arguments, on all cores."""
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        return list(pool.map(function, *zip(*jobs, strict=True)))
