"""The formats of rule.json."""

import json
from contextlib import suppress
from pathlib import Path

from hyopt.migrations.format import Content, Format


def _without_domains(rule: Content) -> Content:
    """Format 1 kept nothing to check new rows against. Its codings had no pooling, which is the default."""
    variables = rule.get("variables")
    if not isinstance(variables, list) or not all(isinstance(variable, dict) for variable in variables):
        return rule
    return rule | {"variables": [variable | {"domain": None} for variable in variables]}


RULE = Format((_without_domains,))


def with_money_of_its_run(rule: Content, path: Path) -> Content:
    """A rule of format 1 left its payoffs and its cost to the result.json beside it."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        if "payoff" not in rule:
            result = json.loads(path.with_name("result.json").read_bytes())
            best, problem = result["best"], result["settings"]["problem"]
            if best["variables"] == [variable["coding"]["name"] for variable in rule["variables"]]:
                kept = {key: problem.get(key) for key in ("payoff", "prevalence", "cluster")}
                return rule | kept | {"costs": [best["cost"]]}
    return rule
