"""Loading the problem that a config describes, once for all the runs that share it."""

import json
import sys
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from hyopt.analysis.known_values import read_known_values
from hyopt.analysis.recheck import result_holds
from hyopt.app.config.builder import ComponentBuilder
from hyopt.app.config.overrides import Config
from hyopt.core.problem import Problem


def is_outdated(record: dict[str, Any], problem: Problem) -> bool:
    """Whether scoring again shows a change that the fingerprint missed. Some records give nothing to compare."""
    if record.get("best", {}).get("value") is None:
        return False
    if problem.noisy:
        has_fresh_batch = record["run"]["status"] == "FINISHED" and record["spent"]["rescoring"] > 0
        is_due = problem.has_users_code and has_fresh_batch
    else:
        is_due = problem.has_users_code or record["run"]["fingerprint"] != fingerprint_of(problem)
    return is_due and not result_holds(problem, record)


def fingerprints_of_other_pythons(records: Iterable[dict[str, Any]]) -> set[str]:
    """Each Python compiles a function otherwise, so these cannot tell whether a user's code is the same."""
    runs, present = (record["run"] for record in records), "{}.{}.".format(*sys.version_info)
    return {
        run.get("fingerprint")
        for run in runs
        if not run.get("versions", {}).get("python", present).startswith(present)
    }


def load_problem(settings: Config) -> Problem:
    """The problem that a config's `problem` group describes. The settings of a sweep share one copy."""
    return _loaded(json.dumps(settings))


@lru_cache(maxsize=2)
def _loaded(settings: str) -> Problem:
    return ComponentBuilder({"problem": json.loads(settings)}).build("problem").load()


@lru_cache(maxsize=2)
def fingerprint_of(problem: Problem) -> str:
    return problem.fingerprint()


@lru_cache(maxsize=1)
def load_known_values(path: Path | None) -> dict[str, float]:
    return read_known_values(path) if path else {}


def forget_problems() -> None:
    """Files may have changed since the last command of this process."""
    _loaded.cache_clear()
    load_known_values.cache_clear()
