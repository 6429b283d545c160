"""The time for each evaluation of every algorithm and operator, beside its family's basic form."""

from typing import Any

import numba
import numpy as np

import hyopt
from benchmarks.harness import Table
from hyopt.algorithms.local.base import LocalMethod
from hyopt.algorithms.population.base import PopulationMethod
from hyopt.catalog import build, choices, groups
from hyopt.core.algorithm import Algorithm, Part
from hyopt.testing import host_of

SIZES = (30, 1000)
LIMIT = 3
BASIC_FORMS = ("algo=sa", "algo=tabu", "algo=ga")
TIMED_ELSEWHERE = (
    "auto",
    "portfolio",
    "race",
    "irace",
    "ils",
    "bayes",
    "cmaes",
    "bfgs",
    "sqp",
    "coordinates",
)
_ONE_CHILD = (
    "Each child is scored before the next parents are drawn, so it bears the cost of a whole generation."
)
REASONS = {
    "algo=genitor": _ONE_CHILD,
    "replacement=steady_state": _ONE_CHILD,
    "algo=fda": "Learns its factors from all pairs of bits in each generation.",
    "algo=beda": "Learns its factors from all pairs of bits in each generation.",
    "selection=sharing": "Needs the distance between every two members.",
    "coding=binary": "Has 16 genes for each number.",
    "coding=gray": "Has 16 genes for each number.",
    "algo=chc": "Incest prevention leaves few children, often none, in a generation.",
    "algo=gomea": "Builds a linkage tree from all pairs of entries, and scores few solutions at a time.",
    "algo=ea": "Scores one child at a time, and updates a rate for every entry.",
    "algo=ls": "On short solutions a climb takes a few microseconds, so its restart shows.",
    "proposal=guided": "Near an optimum it draws about ten moves for each that it proposes.",
    "algo=chains": "All chains are restarted at each of 100 temperatures.",
    "algo=switching": "All chains are restarted at each of 100 temperatures.",
}


def measure() -> list[Table]:
    basics: dict[tuple[str, str, int], float] = {}
    rows = []
    for group in groups():
        for name, kind in choices(group).items():
            if not issubclass(kind, Part) or name in TIMED_ELSEWHERE:
                continue
            space = "reals" if name in ("de", "binary", "gray") else kind.spaces[0]
            times, ratios = [], []
            for size in SIZES:
                size = min(size, 11 if size == SIZES[0] else 16) if name == "exhaustive" else size
                component = build(group, name, **({"betas": [1] * (size + 1)} if name == "by_state" else {}))
                algorithm = component if isinstance(component, Algorithm) else _host(component)
                family, problem = _family(algorithm), _problem("tour" if name == "near" else space, size)
                key = (family, repr(problem.space) + name * (name == "near"), size)
                basics[key] = basics.get(key) or _microseconds(problem, build("algo", family))
                times.append(_microseconds(problem, algorithm))
                ratios.append(times[-1] / basics[key])
            reason = REASONS.get(kind.label(), "Unexplained.") if max(ratios) > LIMIT else ""
            if not reason and kind.label() not in BASIC_FORMS:
                continue
            rows.append(
                [
                    f"`{kind.label()}`",
                    space,
                    family,
                    *(f"{t:.2f} ({r:.1f})" for t, r in zip(times, ratios, strict=True)),
                    reason,
                ]
            )
    return [
        Table(
            "The basic methods, and the components that cost over three times as much",
            """Microseconds for each evaluation of a Numba function that costs next to nothing, without the
            store, so that only the method's own work shows; in brackets, as a multiple of the basic form.
            The best of three runs of 100,000 steps, or 10,000 for populations.
            Every other algorithm and operator is timed too, and stays within that. The race, `ils` and the
            methods for reals are under their own topics.""",
            ["Component", "Space", "Basic form", *(f"Length {size:,}" for size in SIZES), "Why over 3 times"],
            rows,
        )
    ]


def _host(component: Any) -> Algorithm:
    host = host_of(component)
    return host.replace(population=50) if isinstance(host, PopulationMethod) else host


def _family(algorithm: Any) -> str:
    if algorithm.name in ("tabu", "independent"):
        return "tabu"
    return (
        "sa"
        if isinstance(algorithm, LocalMethod) or algorithm.name in ("chains", "switching", "relay")
        else "ga"
    )


def _problem(kind: str, size: int) -> Any:
    if kind == "tour":
        return build("problem", "tsp", n=size).load()
    spaces = {
        "bits": hyopt.Bits(size),
        "permutations": hyopt.Permutations(size),
        "reals": hyopt.Reals([0] * size, 1),
        "subsets": hyopt.Subsets(size, size // 3),
        "categories": hyopt.Categories(size, 5),
    }
    return hyopt.Function(_rugged, spaces.get(kind) or hyopt.Integers([0] * size, 99))


@numba.njit
def _rugged(x: np.ndarray) -> float:
    total = 0
    for position in range(1, len(x)):
        total += int(7 * x[position] + 3 * x[position - 1]) * position & 15
    return total


def _microseconds(problem: Any, algorithm: Any) -> float:
    budget = (
        {} if algorithm.name == "exhaustive" else {"steps": 10_000 if _family(algorithm) == "ga" else 100_000}
    )
    runs = [hyopt.solve(problem, algorithm, store=False, threads=1, **budget).spent for _ in range(3)]
    return 1e6 * min(spent.seconds / spent.evaluations for spent in runs)
