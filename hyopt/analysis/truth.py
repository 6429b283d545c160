"""Truth tables: the best solutions of a problem, from an enumeration, stored under its fingerprint."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hyopt.analysis.recheck import ranking_holds
from hyopt.core.arrays import Array, Floats
from hyopt.core.files import replacing
from hyopt.core.problem import Problem
from hyopt.core.result import Result
from hyopt.core.rng import stream_key
from hyopt.migrations.truth import TRUTH

SHIPPED = Path(__file__).with_name("data")


@dataclass(frozen=True, eq=False)
class Truth:
    """The top of an enumeration, best first, in the problem's own units and sign."""

    fingerprint: str
    maximize: bool
    replicates: int | None
    """Behind each value of a noisy objective."""
    solutions: Array
    values: Floats

    @classmethod
    def of(cls, result: Result, problem: Problem) -> Truth:
        """The truth that a finished run of `algo=exhaustive` has found."""
        replicates = result.settings["algo"].get("replicates") if problem.noisy else None
        return cls(problem.fingerprint(), problem.maximize, replicates, result.ranking, result.ranking_values)

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> Truth:
        solutions = np.array([entry["solution"] for entry in content["top"]])
        if not np.issubdtype(solutions.dtype, np.number):
            raise ValueError("A solution holds something other than numbers.")
        values = np.array([entry["value"] for entry in content["top"]], float)
        return cls(content["fingerprint"], content["maximize"], content["replicates"], solutions, values)

    def to_dict(self) -> dict[str, Any]:
        pairs = zip(self.solutions.tolist(), self.values.tolist(), strict=True)
        return {
            "format": TRUTH.version,
            "fingerprint": self.fingerprint,
            "maximize": self.maximize,
            "replicates": self.replicates,
            "top": [{"solution": solution, "value": value} for solution, value in pairs],
        }

    def lookup(self, solutions: Array) -> Floats:
        """The true values, or NaN for solutions below the stored top."""
        return np.array([self._by_solution.get(tuple(row), np.nan) for row in solutions.tolist()])

    def store(self, folder: Path) -> Path:
        """Keep the table for later runs, unless the folder has a more exact one."""
        path = folder / f"{self.fingerprint}.json"
        if most_exact(self, _read(path)) is self:
            with replacing(path) as stream:
                stream.write(
                    json.dumps(self.to_dict(), separators=(",", ":")).replace("{", "\n{")[1:].encode()
                )
        return path

    @cached_property
    def _by_solution(self) -> dict[tuple[int, ...], float]:
        return dict(zip(map(tuple, self.solutions.tolist()), self.values.tolist(), strict=True))


def find_truth(problem: Problem, folder: Path | None = None) -> Truth | None:
    """The most exact table for the problem, among those in `folder` and those that ship with hyopt."""
    present = problem.fingerprint()
    paths = [place / f"{present}.json" for place in (folder, SHIPPED) if place]
    if folder and any(folder.glob("*.json")):
        paths += [folder / f"{earlier}.json" for earlier in problem.earlier_fingerprints()]
    table = most_exact(*(table for table in map(_read, paths) if table and _holds(table, problem)))
    return table and replace(table, fingerprint=present)


def _holds(table: Truth, problem: Problem) -> bool:
    if problem.noisy and not problem.has_users_code:  # Its fingerprint covers all that it reads.
        return True
    return ranking_holds(problem, table.solutions, table.values, stream_key(None, "truth"), table.replicates)


def most_exact(*tables: Truth | None) -> Truth | None:
    """The first of those that have the most replicates and, among them, the most entries."""
    return max(
        filter(None, tables), key=lambda table: (table.replicates or 0, len(table.values)), default=None
    )


def _read(path: Path) -> Truth | None:
    """A table that cannot be read is no truth: recovery is then absent, and an enumeration replaces it."""
    try:
        content = TRUTH.upgraded(json.loads(path.read_bytes()))
        usable = content["fingerprint"] == path.stem and content["top"]
        return Truth.from_dict(content) if usable else None
    except OSError, ValueError, KeyError, TypeError:
        return None
