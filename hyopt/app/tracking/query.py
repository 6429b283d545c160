"""A sweep as MLflow holds it, turned into a frame with a row for each finished run."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from hyopt.core.errors import InputError
from hyopt.core.registry import choices

if TYPE_CHECKING:
    from mlflow.entities import Run

_TERMS = ("budget", "budget.limit", "budget.target")


def finished(runs: Sequence["Run"]) -> tuple[list["Run"], int]:
    """The newest finished run of each setting and seed, and how many of those have only unfinished runs."""
    newest: dict[tuple[str, str], Run | None] = {}
    for run in runs:
        if run.data.tags.get("task") == "solve" and "seed" in run.data.params:
            key = (run.data.tags["setting_key"], run.data.params["seed"])
            newest[key] = newest.get(key) or (run if run.info.status == "FINISHED" else None)
    kept = [run for run in newest.values() if run]
    return kept, len(newest) - len(kept)


def comparable(runs: Sequence["Run"], part: int | None) -> list["Run"]:
    """The runs, if they share a problem and a budget; otherwise the chosen part of them that does."""
    parts: dict[tuple[Any, ...], list[Run]] = defaultdict(list)
    for run in runs:
        params = run.data.params
        # Without a fingerprint, only equal settings show that two problems are the same.
        problem = run.data.tags.get("fingerprint") or str(sorted(_problem(run).items()))
        parts[problem, *(params.get(key) for key in _TERMS)].append(run)
    if len(parts) == 1 and part in (None, 1):
        return list(runs)
    terms = pd.DataFrame([_problem(members[0]) | _budget(members[0]) for members in parts.values()])
    terms = terms.loc[:, terms.nunique(dropna=False) > 1]
    names = [
        " ".join(f"{key}={value}" for key, value in row.dropna().items()) or f"data {key[0][:8]}"
        for key, (_, row) in zip(parts, terms.iterrows(), strict=True)
    ]
    ordered = sorted(zip(names, parts.values(), strict=True), key=lambda pair: pair[0])
    if part is not None and part <= len(ordered):
        return ordered[part - 1][1]
    options = (
        f"\n  task.part={k}: {name} ({len(members)} runs)" for k, (name, members) in enumerate(ordered, 1)
    )
    cause = (
        "Runs with unequal problems or budgets cannot be ranked together"
        if part is None
        else f"There is no part {part}"
    )
    raise InputError(f"{cause}. Choose one:{''.join(options)}")


def tidy(runs: Sequence["Run"]) -> tuple[pd.DataFrame, list[str]]:
    """A row for each run, indexed by its id, and the settings that the sweep varies."""
    ids = pd.Index([run.info.run_id for run in runs], name="run_id")
    params = pd.DataFrame([run.data.params for run in runs], ids).sort_index(axis=1)
    metrics = pd.DataFrame([run.data.metrics for run in runs], ids).sort_index(axis=1)
    tags = pd.DataFrame([run.data.tags for run in runs], ids)
    # Commands that share a sweep's name may give one setting two labels, or two settings one.
    labels = tags.groupby("setting_key")["setting"].transform("first")
    clashes = tags["setting_key"].groupby(labels).transform("nunique") > 1
    labels = labels.where(~clashes, labels + " #" + tags["setting_key"].str[:6])
    keys = {key for label in labels.unique() for key in re.findall(r"([\w.]+)=", label)}
    factors = [key for key in params if (key in keys or clashes.any()) and key not in ("algo", "seed")]
    first = {"setting": labels, "algo": params.pop("algo"), "seed": params.pop("seed").map(int)}
    frame = pd.concat(
        [pd.DataFrame(first), metrics.drop(columns="best_so_far", errors="ignore"), params], axis=1
    )
    return frame.loc[:, ~frame.columns.duplicated()].sort_values(["setting", "seed"]), factors


def describe(run: "Run") -> str:
    """The problem and the budget, as they would be typed."""
    name = run.data.params["problem"]
    simulated = getattr(choices("problem").get(name), "simulated", False)
    terms = {"problem": f"{name} (simulated)" if simulated else name} | _budget(run)
    return " ".join(f"{key}={value}" for key, value in terms.items())


def _problem(run: "Run") -> dict[str, Any]:
    return {key: value for key, value in run.data.params.items() if key.partition(".")[0] == "problem"}


def _budget(run: "Run") -> dict[str, Any]:
    return {key: run.data.params[key] for key in _TERMS if key in run.data.params}
