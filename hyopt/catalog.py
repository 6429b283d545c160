"""The registry, with every built-in component in it."""

from importlib import import_module

from hyopt.core.registry import build, choices, groups, register

__all__ = ["build", "choices", "groups", "register"]

for _module in [
    "core.budget",
    "core.noise",
    "algorithms.annealing",
    "algorithms.auto",
    "algorithms.baselines",
    "algorithms.chains",
    "algorithms.chc",
    "algorithms.differential",
    "algorithms.estimation",
    "algorithms.genetic",
    "algorithms.local_search",
    "algorithms.memetic",
    "algorithms.parallel",
    "algorithms.race",
    "algorithms.relay",
    "algorithms.tabu",
    "operators.order_crossovers",
    "problems.classic.flowshop",
    "problems.classic.qap",
    "problems.classic.quadratic",
    "problems.classic.tsp",
    "problems.classic.unitation",
    "problems.function_source",
    "problems.selection.sources",
]:
    import_module(f"hyopt.{_module}")
