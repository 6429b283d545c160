"""Checkpoints. An entry's path names the attributes that lead to it, such as `/_state/walker/here/value`.

The tables give paths by their ends, in the names of format 1, so one line serves wherever a state is nested.
Give as much of the end as makes it unambiguous.
"""

from typing import Any

from hyopt.migrations import settings
from hyopt.migrations.format import Content, Format

AS_STARTED = object()
"""In place of a value: the entry, and all below it, stays as a new run starts it."""

RENAMED: dict[str, str] = {
    "_evaluator": "_backend",
    "_pacer": "_timer",
    "store": "cache",
    "sampler": "replicator",
    "pool/luck": "shared_offsets",
    "rule/handful": "max_inline_count",
    "walker/here": "cursor",
    "scorer/box": "buffers",
    "thermostat/dial": "state",
    "dial/watchful": "observing",
    "edition": "estimate_version",
    "litters": "brood_factor",
    "scout": "screening",
    "scouting": "screening_share",
    "belief": "surrogate",
}
"""The new last name of a path. What lies below it moves along."""
ADDED: dict[str, dict[str, Any]] = {
    "ledger/top": {"top/solutions": lambda top: top},
    "ledger/best": {"trials": AS_STARTED},
    "tally/steps": {"peak": 0.0, "checks": 0},
    "belief/noise": {"unit": 1.0},
    "cold": {"climb_end": 0.05, "precooling": AS_STARTED},
}
"""New entries, beside an old one, such as `{"dial/level": {"reheats": 0}}`.

A value may be `AS_STARTED`, or a function of the old entry's value.
"""


def _from_format_1(content: Content) -> Content:
    old, entries = _flattened(content["entries"]), {}
    for path, value in old.items():
        renamed = _renamed(path)
        entries[renamed] = value
        for name, new in _by_end(ADDED, path, {}).items():
            entries[f"{renamed.rpartition('/')[0]}/{name}"] = new(value) if callable(new) else new
    identity = content["identity"]
    unit, chosen = identity["kind of budget"], identity["algorithm or setting"]
    # Only the first part of a function's fingerprint, that of its space, is the same in every Python.
    fingerprint = identity["problem or data"][0]
    return {
        "entries": entries,
        "identity": {
            "traits": [fingerprint] if fingerprint else [],
            "settings": settings.from_format_1({key: chosen[key] for key in chosen if key != "budget"}),
            "unit": unit,
            "limit": old.get(f"/_evaluator/ledger/tally/max_{unit}"),
            "rescoring_in_budget": False,
            "seed": identity["seed"],
            "top_k": identity["top_k"],
            "start": identity["start"],
        },
    }


def _flattened(entries: Content) -> Content:
    """Format 1 kept a record's fields in one entry, and had a colon before the parts of a store or pool."""
    flat: Content = {}
    for path, value in entries.items():
        if isinstance(value, dict) and "bit_generator" not in value:
            flat |= {f"{path}/{field}": number for field, number in value.items()}
        else:
            flat[path.replace(":", "/")] = value
    return flat


def _renamed(path: str) -> str:
    parent, _, name = path.rpartition("/")
    return f"{_renamed(parent)}/{_by_end(RENAMED, path, name)}" if path else ""


def _by_end(table: dict[str, Any], path: str, otherwise: Any) -> Any:
    ends = [end for end in table if path.endswith(f"/{end}")]
    return table[max(ends, key=len)] if ends else otherwise


CHECKPOINT = Format((_from_format_1,))
