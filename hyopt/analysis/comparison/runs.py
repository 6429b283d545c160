"""From the records of a sweep to those that can be ranked together, and a frame with a row for each."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from hyopt.analysis.records import (
    Record,
    algo_name,
    flattened,
    instance_name,
    label_words,
    method_name,
    metrics,
    params,
)
from hyopt.core.arrays import digest
from hyopt.core.errors import InputError
from hyopt.core.registry import build

_MOST_PARTS_SHOWN = 30


class Cell(NamedTuple):
    """The runs of one setting on one instance, which differ only in their seeds."""

    instance: str
    budget: str
    records: list[Record]


def finished(records: Iterable[Record]) -> tuple[list[Record], int]:
    """The newest finished search of each setting and seed, and how many of those have none."""
    newest: dict[tuple[str, int], Record | None] = {}
    searches = [each for each in records if each["run"].get("task") == "solve"]
    for record in sorted(searches, key=lambda each: -each["run"]["started"]):
        key = record["run"]["setting_key"], record["seed"]
        newest[key] = newest.get(key) or (record if record["run"]["status"] == "FINISHED" else None)
    kept = [record for record in newest.values() if record]
    return kept, len(newest) - len(kept)


def cells_of(records: Iterable[Record]) -> list[Cell]:
    by_key: defaultdict[str, list[Record]] = defaultdict(list)
    for record in records:
        by_key[record["run"]["setting_key"]].append(record)
    problems = {_problem_key(runs[0]): runs[0] for runs in by_key.values()}
    names = {key: instance_name(record) or "" for key, record in problems.items()}
    for detail in (_origin, lambda record: f"data {digest(_problem_key(record))[:6]}"):
        taken = Counter(names.values())
        names |= {key: f"{name} ({detail(problems[key])})" for key, name in names.items() if taken[name] > 1}
    return [Cell(names[_problem_key(runs[0])], _budget(runs[0]), runs) for runs in by_key.values()]


def comparable(cells: Sequence[Cell], part: int | None) -> list[Cell]:
    """All, if each instance has one budget. A part is one instance at one budget, or all at one budget."""
    single: defaultdict[tuple[str, str], list[Cell]] = defaultdict(list)
    by_budget: defaultdict[str, list[Cell]] = defaultdict(list)
    for cell in cells:
        single[cell.instance, cell.budget].append(cell)
        by_budget[cell.budget].append(cell)
    if part is None and len(single) == len({cell.instance for cell in cells}):
        return list(cells)
    parts = [(f"{instance} with {budget}", members) for (instance, budget), members in sorted(single.items())]
    for budget, members in sorted(by_budget.items()):
        if (count := len({cell.instance for cell in members})) > 1:
            parts.append((f"{count} instances with {budget}", members))
    if part is not None and part <= len(parts):
        return parts[part - 1][1]
    options = [
        f"\n  task.part={number}: {name} ({sum(len(cell.records) for cell in members)} runs)"
        for number, (name, members) in enumerate(parts, 1)
    ]
    cause = (
        "Runs with unequal budgets cannot be ranked together" if part is None else f"There is no part {part}"
    )
    raise InputError(f"{cause}. Choose one:{''.join(options[-_MOST_PARTS_SHOWN:])}")


def tidy(cells: Sequence[Cell]) -> tuple[pd.DataFrame, list[Record], list[str]]:
    """A row for each run, the records in the same order, and the settings that the sweep varies."""
    named = _named(cells)
    rows, records, settings = [], [], []
    for name, cell in sorted(named, key=lambda pair: (pair[0], pair[1].instance)):
        first = cell.records[0]
        head = {
            "setting": name,
            "algo": label_words(name).get("algo") or algo_name(first),
            "instance": cell.instance,
        }
        limits, own = build("budget", first["settings"]["budget"]).limits(), params(first)
        for record in sorted(cell.records, key=lambda each: each["seed"]):
            used = max(
                record["spent"][unit.replace("cpu", "cpu_seconds")] / most for unit, most in limits.items()
            )
            ending = {"stop_reason": record["stop_reason"], "budget_used": used}
            rows.append(head | {"seed": record["seed"]} | dict(sorted(metrics(record).items())) | ending)
            records.append(record)
            settings.append(own)
    frame, columns = pd.DataFrame(rows), pd.DataFrame(settings).sort_index(axis=1)
    columns = columns.drop(columns=columns.columns.intersection(frame.columns))
    keys = {
        prefix + key
        for name in frame["setting"].unique()
        for key in label_words(name)
        for prefix in ("", "algo.")
    }
    is_unclear = any(" #" in name for name, _ in named)
    factors = [
        key for key in columns if (key in keys or is_unclear) and not key.startswith(("problem", "budget"))
    ]
    return pd.concat([frame, columns], axis=1), records, factors


def _named(cells: Sequence[Cell]) -> list[tuple[str, Cell]]:
    """Each cell under the name of its method. Methods that coincide on some instances share cells there."""
    members: defaultdict[str, list[Cell]] = defaultdict(list)
    for field in ("setting", "aliases"):
        for cell in cells:
            first = cell.records[0]
            labels = [first["run"]["setting"]] if field == "setting" else first["run"].get(field, [])
            for name in {method_name(first, label, ("problem", "budget")) for label in labels}:
                if not any(cell is other for other in members[name]):
                    members[name].append(cell)
    distinct = {frozenset(map(id, own)): name for name, own in reversed(members.items())}
    named = []
    for name in distinct.values():
        # Commands that share a sweep's name may give two settings one label, and two files may hold one instance.
        own: dict[tuple[str, str], Cell] = {}
        for cell in members[name]:
            own.setdefault((cell.instance, _method_key(cell)), cell)
        clashes = len({instance for instance, _ in own}) < len(own)
        named += [(f"{name} #{key}" if clashes else name, cell) for (_, key), cell in own.items()]
    return named


def _method_key(cell: Cell) -> str:
    settings = {
        key: value for key, value in cell.records[0]["settings"].items() if key not in ("problem", "budget")
    }
    return digest(json.dumps(settings, sort_keys=True, default=str))[:6]


def _problem_key(record: Record) -> str:
    """Without a fingerprint, only equal settings show that two problems are the same."""
    return record["run"].get("fingerprint") or json.dumps(record["settings"].get("problem"), sort_keys=True)


def _origin(record: Record) -> Any:
    problem = record["settings"].get("problem", {})
    return problem.get("file") or problem.get("data") or problem.get("name")


def _budget(record: Record) -> str:
    return " ".join(
        f"{key}={value}" for key, value in flattened({"budget": record["settings"]["budget"]}).items()
    )
