"""Stochastic optimisation, and variable selection that prices collection against prediction errors."""

from importlib import import_module
from typing import Any

# Names load on first use, so that `import hyopt` costs nothing.
_MODULES = {
    "api": ["maximize", "minimize", "solve"],
    "analysis.selection.rule": ["Rule"],
    "analysis.passage": ["first_passage_time"],
    "ask_tell.search": ["Search"],
    "catalog": ["build", "choices", "register"],
    "comparing": ["Comparison", "compare"],
    "core.algorithm": ["Algorithm"],
    "algorithms.local.base": ["LocalMethod"],
    "core.evaluator": ["Evaluator"],
    "core.local.compiled_step": ["compiled_step"],
    "core.local.walker": ["Walker"],
    "core.discrete_spaces": ["Categories", "Subsets"],
    "core.errors": ["InputError"],
    "core.run.signals": ["Interrupted"],
    "core.parameters": ["Choice", "Integer", "Parameters", "Real"],
    "core.problem": ["Problem", "ProblemSource"],
    "core.result": ["Result"],
    "core.spaces": ["Bits", "Integers", "Permutations", "Reals"],
    "operators.genetic.crossovers": ["Crossover"],
    "operators.genetic.mutations": ["Mutation"],
    "operators.annealing.schedules": ["Schedule"],
    "operators.genetic.selections": ["Selection"],
    "operators.tabu.rules": ["TabuRule"],
    "problems.classic.base": ["CompiledProblem"],
    "problems.classic.flowshop": ["FlowShop"],
    "problems.classic.qap": ["Qap"],
    "problems.classic.quadratic": ["MaxCut", "Qubo"],
    "problems.classic.tsp": ["Tsp"],
    "problems.classic.unitation": ["Jump", "Unitation"],
    "problems.function.problem": ["Function"],
    "problems.selection.payoff": ["Payoff"],
    "problems.selection.problem": ["VariableSelection"],
    "tables.read": ["read_costs", "read_table"],
    "selector": ["CostAwareClassifier", "CostAwareSelector"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hyopt' has no attribute {name!r}")
    return getattr(import_module(f"hyopt.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
