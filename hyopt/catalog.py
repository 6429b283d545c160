"""The registry, with every built-in component in it."""

from importlib import import_module

from hyopt.core.registry import build, choices, groups, register

__all__ = ["build", "choices", "groups", "register"]

for _module in [
    "core.budget",
    "core.noise.rules",
    "algorithms.local.annealing",
    "algorithms.auto",
    "algorithms.baselines",
    "algorithms.composite.parallel_annealing",
    "algorithms.composite.portfolio",
    "algorithms.continuous.bayes",
    "algorithms.continuous.cmaes",
    "algorithms.continuous.coordinates",
    "algorithms.continuous.quasi_newton",
    "algorithms.continuous.sqp",
    "algorithms.population.adaptive_ea",
    "algorithms.population.chc",
    "algorithms.population.differential_evolution",
    "algorithms.population.eda",
    "algorithms.population.genetic",
    "algorithms.local.iterated",
    "algorithms.local.local_search",
    "algorithms.population.memetic",
    "algorithms.population.optimal_mixing",
    "algorithms.composite.teams",
    "algorithms.race.iterated",
    "algorithms.race.race",
    "algorithms.composite.relay",
    "algorithms.local.tabu.search",
    "operators.genetic.order_crossovers",
    "problems.classic.flowshop",
    "problems.classic.qap",
    "problems.classic.quadratic",
    "problems.classic.tsp",
    "problems.classic.unitation",
    "problems.function.source",
    "problems.selection.sources",
]:
    import_module(f"hyopt.{_module}")
