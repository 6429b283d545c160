"""Going on from a checkpoint: the settings that a run inherits, and the changes that are refused."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from hyopt.core.errors import InputError
from hyopt.core.evaluation.backend import Backend
from hyopt.core.evaluation.journal import Calls
from hyopt.core.evaluation.return_values import one_number_each
from hyopt.core.problem import Problem
from hyopt.core.registry import Component, build, choices, slots
from hyopt.core.run.checkpoint import Checkpoint, Identity
from hyopt.core.run.recheck import SOLUTIONS, most_varied, reproduces
from hyopt.migrations.fingerprint import varied_by_processor

_MUST_AGREE = {
    "settings": "algorithm or setting",
    "unit": "kind of budget",
    "seed": "seed",
    "top_k": "top_k",
    "start": "start",
}


def inherited(component: Component, stored: dict[str, Any]) -> Any:
    """The component, with the stored run's values in place of today's defaults for all that it leaves open."""
    own, groups = component.settings(), slots(type(component))
    if stored.get("name", own["name"]) != own["name"]:
        return component
    changes = {}
    for key in stored.keys() & dict(component).keys():
        if key not in component.model_fields_set or (getattr(component, key) is None and key in groups):
            if own.get(key) != stored[key] and (
                key not in groups or stored[key]["name"] in choices(groups[key])
            ):
                changes[key] = stored[key]
        elif key in groups:
            changes[key] = inherited(getattr(component, key), stored[key])
    return component.replace(**changes) if changes else component


def inherited_operator(group: str, choice: Any, stored: dict[str, Any]) -> Any:
    """An operator that is chosen by its group, completed from wherever the stored algorithm holds it."""
    operator = build(group, choice)
    return next((inherited(operator, part) for part in _parts(group, stored)), operator)


def _parts(group: str, settings: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from [value] if key == group else _parts(group, value)


def check_same_run(stored: Checkpoint, ours: Identity) -> None:
    """Refuse a checkpoint that was made with other settings, or with a larger budget."""
    theirs = stored.identity
    for key, words in _MUST_AGREE.items():
        if getattr(theirs, key) != json.loads(json.dumps(getattr(ours, key))):
            raise InputError(
                f"{stored.path} was made with another {words}. Resume with the same, or start afresh."
            )
    if theirs.limit and ours.limit and ours.limit < theirs.limit:
        raise InputError(
            f"{stored.path} has a budget of {theirs.limit:,} {theirs.unit}. "
            "Resume with that or more, or start afresh."
        )


def continued_traits(stored: Checkpoint, problem: Problem, traits: list[str]) -> list[str]:
    """Refuse data that were replaced. Code may be wrapped or unwrapped, which only adds or only removes some."""
    changing = tuple(trait for trait in stored.identity.traits if trait.endswith("="))
    theirs, ours = (
        {trait for trait in side if not trait.startswith(changing)}
        for side in (stored.identity.traits, traits)
    )
    if theirs - ours and ours - theirs and not _may_be_of_format_1(stored, problem):
        raise InputError(
            f"{stored.path} was made with another problem or data. Resume with the same, or start afresh."
        )
    return [*ours, *changing]


def _may_be_of_format_1(stored: Checkpoint, problem: Problem) -> bool:
    """Where its one fingerprint cannot be made again, `check_values` decides."""
    traits = stored.identity.traits
    return {*traits} <= {*problem.earlier_fingerprints()} or (
        len(traits) == 1
        and varied_by_processor(problem)
        and len(stored.entries["/_backend/ledger/best"]) == problem.space.length
    )


def check_values(stored: Checkpoint, problem: Problem, backend: Backend, first: Calls) -> None:
    """Refuse a restored run whose first and best solutions no longer score as they did."""
    if problem.noisy:
        known = Calls.joined(problem.space, [_best_replicates(backend), first])
    else:
        known = Calls.joined(problem.space, [*map(_best_values, backend.family()), first])
    known = known.take(~np.isnan(known.values))  # A call that failed might now crash or hang.
    if not len(known.values):
        return
    known = known.take(most_varied(known.solutions))
    score = problem.replicates if problem.noisy else problem.values
    if not reproduces(
        lambda: one_number_each(score(*known.request()), len(known.values), "The objective"), known.values
    ):
        raise InputError(
            f"{stored.path} was made with another problem or data: its solutions now score differently. "
            "Undo the change to the objective or to what it reads, or start afresh."
        )


def _best_values(backend: Backend) -> Calls:
    ledger = backend.ledger
    values = ledger.top_values[: ledger.tally.top_count]
    rows = Calls.requested((ledger.top.solutions().astype(backend.space.dtype),))
    return rows._replace(values=backend.sign * values).take(np.argsort(-values))


def _best_replicates(backend: Backend) -> Calls:
    """The first replicate of each leader, where its stream and number are known."""
    parts = []
    for member in backend.family():
        if member.settings.noise.same_stream() and not member.tally.failed:
            pool = member.replicator.pool
            entries = pool.best(SOLUTIONS)[0]
            values = member.sign * np.array([samples[0] for samples in pool.samples(entries)])
            streams, numbers = np.full(len(entries), member.settings.stream), np.zeros(len(entries), int)
            parts.append(Calls(pool.solutions(entries), streams, numbers, values))
    return Calls.joined(backend.space, parts)
