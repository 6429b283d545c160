"""The default method on generated classic instances and functions, against enumeration or hyopt's basic methods."""

import gc
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import hyopt
from benchmarks import generated_classic, generated_functions
from benchmarks.generated_classic import Kind
from benchmarks.harness import Table
from hyopt.core.problem import Problem

RIVALS = ("ls", "sa", "tabu", "ga")
MOST_ENUMERATED = 100_000
SEEDS = (103, 104)
"""Of the generators and the searches. The defaults were set on lower seeds."""
CPU_SECONDS = 0.25
EVALUATIONS = 5000


class Shortfall(NamedTuple):
    """How far the default ends behind the reference, in percent. It is negative where the default is ahead."""

    of_value: float
    of_gain: float
    """Of the reference's gain over a median random solution, which no offset changes."""
    size: int
    reference: str


def shortfall(kind: Kind, size: int, seed: int, rivals: Sequence[str] = RIVALS, **budget: Any) -> Shortfall:
    rng = np.random.default_rng([seed, size])
    problem = kind.generate(rng, size)
    sign = 1 if problem.maximize else -1

    def reached(algo: str) -> float:
        return sign * hyopt.solve(problem, algo, seed=seed, threads=1, **budget).value

    if (optimum := _optimum(problem)) is None:
        best, reference = max((reached(rival), f"`{rival}`") for rival in rivals)
    else:
        best, reference = sign * optimum, "enumeration"
    behind = best - reached("auto")
    gain = best - np.median(sign * problem.values(problem.sample(rng, 201)))
    if abs(behind) <= 1e-9 * gain:  # The same solution, summed in another order.
        return Shortfall(0, 0, size, reference)
    with np.errstate(divide="ignore"):
        return Shortfall(*(100 * behind / np.abs([best, gain])).tolist(), size, reference)


def _optimum(problem: Problem) -> float | None:
    space = problem.space
    if space.kind == "reals" or space.size() > MOST_ENUMERATED:
        return None
    values = problem.values(space.at(np.arange(space.size())))
    return float(values.max() if problem.maximize else values.min())


def measure() -> list[Table]:
    classic = _trial(generated_classic.KINDS, cpu=CPU_SECONDS)
    functions = _trial(generated_functions.KINDS, evaluations=EVALUATIONS)
    return [
        Table(
            "Classic instances",
            f"""The default's worst shortfall over each kind's sizes and {len(SEEDS)} seeds, with {CPU_SECONDS} CPU
            seconds a run. The reference is enumeration up to {MOST_ENUMERATED:,} solutions, and otherwise the best
            of one run each of `ls`, `sa`, `tabu` and `ga`. The shortfall is a share of the reference's value, and
            of its gain over a median random solution, which an offset cannot flatter. The defaults were set on
            other seeds, and without the kinds marked †.""",
            ["Kind", "Within 1% of the value", "Worst", "Within 1% of the gain", "Worst", "Worst case"],
            [
                [name, *_summary(runs, "of_value"), *_summary(runs, "of_gain"), _worst_case(runs)]
                for name, runs in classic.items()
            ],
        ),
        Table(
            "Python functions",
            f"The same with {EVALUATIONS:,} evaluations a run.",
            ["Kind", "Within 1% of the gain", "Worst", "Worst case"],
            [[name, *_summary(runs, "of_gain"), _worst_case(runs)] for name, runs in functions.items()],
        ),
    ]


def _trial(kinds: Sequence[Kind], **budget: Any) -> dict[str, list[Shortfall]]:
    runs = {}
    for kind in kinds:
        shortfall(kind, kind.sizes[-1], 0, evaluations=1000)
        gc.collect()  # After compiling, a full collection could take a whole run's time.
        name = kind.name + " †" * kind.held_out
        runs[name] = [shortfall(kind, size, seed, **budget) for size in kind.sizes for seed in SEEDS]
    return runs | {"All": [run for some in runs.values() for run in some]}


def _summary(runs: list[Shortfall], share: str) -> tuple[str, str]:
    percents = [getattr(run, share) for run in runs]
    return f"{sum(percent <= 1 for percent in percents)} of {len(runs)}", f"{max(percents):.2f}%"


def _worst_case(runs: list[Shortfall]) -> str:
    worst = max(runs, key=lambda run: run.of_gain)
    return f"size {worst.size}, against {worst.reference}" if worst.of_gain > 0 else ""
