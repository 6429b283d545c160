"""Stochastic optimisation, and variable selection that prices collection against prediction errors."""

from importlib import import_module
from typing import Any

# Names load on first use, so that `import hyopt` costs nothing.
_MODULES = {
    "api": ["maximize", "minimize", "solve"],
    "analysis.passage": ["first_passage_time"],
    "catalog": ["build", "choices", "register"],
    "core.errors": ["InputError"],
    "core.problem": ["Problem", "ProblemSource"],
    "core.result": ["Result"],
    "core.spaces": ["Bits", "Integers", "Permutations", "Reals"],
    "problems.selection.payoff": ["Payoff"],
    "problems.selection.problem": ["VariableSelection"],
    "selector": ["CostAwareSelector"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hyopt' has no attribute {name!r}")
    return getattr(import_module(f"hyopt.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
