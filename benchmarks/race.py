"""`race` against hyopt's tuned `ga`, `sa` and `tabu`, and against what users would do today."""

import itertools
import json
from functools import cache
from typing import Any

import numpy as np

import hyopt
from benchmarks.fit_reference import rhc
from benchmarks.harness import Table, spread
from benchmarks.race_today import deap_ga, greedy_forward, lasso_path
from hyopt.analysis.truth import find_truth
from hyopt.core.arrays import Array
from hyopt.core.noise.replicator import shared_replicates
from hyopt.core.rng import stream_key

LISTS = {
    "rhc, list 1": "age aps1 scoma1 meanbp1 hrt1 resp1 temp1 alb1 bili1 crea1 pafi1 dnr1 ca das2d3pc",
    "rhc, list 2": "age cat1 scoma1 wblc1 hema1 sod1 pot1 paco21 ph1 urin1 chfhx liverhx malighx dnr1",
}
SMALL = ["pneumonia14", *LISTS]
LARGE = {"pneumonia83": "pneumonia14", "rhc, all": "rhc, list 2"}
"""Each with the small problem whose tuning its rivals take."""
NOISES = [
    {"name": "adaptive"},
    {"name": "adaptive", "start": 4, "margin": 2},
    {"name": "adaptive", "start": 16, "most": 500},
]
RIVALS = {"ga": [{"population": 20}, {"population": 50}], "sa": [{}], "tabu": [{}]}
TODAY = {"greedy forward": greedy_forward, "lasso path": lasso_path, "DEAP GA": deap_ga}
SEEDS, TUNING_SEEDS = range(20), range(100, 103)
CPU_SECONDS = 2.0


@cache
def load(name: str) -> Any:
    if name.startswith("pneumonia"):
        return hyopt.build("problem", name).load()
    return rhc(LISTS[name].split(), 2532) if name in LISTS else rhc()


def truths(name: str) -> list[Array]:
    """Two independent top-20 lists, each from 500 splits of the subsets that a screening leaves."""
    problem = load(name)

    def best(subsets: Array, count: int, splits: int, purpose: str) -> Array:
        means = shared_replicates(problem, subsets, stream_key(None, purpose), splits).mean(axis=1)
        return subsets[np.argsort(-means, kind="stable")[:count]]

    subsets = problem.space.at(np.arange(problem.space.size()))
    contenders = best(best(subsets, 2000, 6, "first screening"), 200, 40, "second screening")
    tops = [best(contenders, 20, 500, purpose) for purpose in ("truth", "second truth")]
    if shipped := find_truth(problem):
        assert overlap(tops[0], shipped.solutions) == 1, "The screening lost one of the enumeration's best."
    return tops


def overlap(ranking: Array, truth: Array) -> float:
    found, true = (set(map(tuple, rows[:20].tolist())) for rows in (ranking, truth))
    return len(found & true) / 20


def search(name: str, settings: str, seed: int) -> tuple[Array, float]:
    """A run's ranking and its CPU time."""
    result = hyopt.solve(load(name), seed=seed, threads=1, rescore=2, **json.loads(settings))
    return result.ranking[:20], result.spent.cpu_seconds


def answer(name: str, settings: str, seed: int) -> float:
    """What a method's answer is worth on 1,000 splits that no search has seen."""
    problem, method = load(name), json.loads(settings)
    if isinstance(method, str):
        solution = TODAY[method](problem, CPU_SECONDS, seed)
    else:
        solution = hyopt.solve(problem, seed=seed, threads=1, rescore=50, **method).solution
    return shared_replicates(problem, solution[None], stream_key(None, "judging"), 1000).mean()


def recoveries(name: str, settings: dict[str, Any], seeds: range, truth: Array) -> tuple[Array, float]:
    rankings, seconds = zip(
        *spread(search, [(name, json.dumps(settings), seed) for seed in seeds]), strict=True
    )
    return np.array([overlap(ranking, truth) for ranking in rankings]), float(np.mean(seconds))


def tuned(name: str, algo: str, truth: Array) -> dict[str, Any]:
    grid = [
        {"algo": {"name": algo, **own}, "noise": noise}
        for own, noise in itertools.product(RIVALS[algo], NOISES)
    ]
    return max(
        grid, key=lambda one: recoveries(name, one | {"evaluations": 40_000}, TUNING_SEEDS, truth)[0].mean()
    )


def with_error(values: Array, form: str) -> str:
    return f"{np.mean(values):{form}} ± {np.std(values, ddof=1) / np.sqrt(len(values)):{form}}"


def measure() -> list[Table]:
    for algo in ("race", *RIVALS):  # Compile before the workers start.
        search("pneumonia14", json.dumps({"algo": algo, "evaluations": 300}), 0)
    tops = dict(zip(SMALL, spread(truths, [(name,) for name in SMALL]), strict=True))
    rivals = {name: {algo: tuned(name, algo, tops[name][0]) for algo in RIVALS} for name in SMALL}
    return [recovery_table(tops, rivals), answer_table(rivals)]


def recovery_table(tops: dict[str, list[Array]], rivals: dict[str, Any]) -> Table:
    rows = []
    for algo, evaluations in [("race", 10_000), ("race", 20_000), *((algo, 40_000) for algo in RIVALS)]:
        row = [f"`{algo}`", f"{evaluations:,}"]
        for name in SMALL:
            settings = rivals[name].get(algo, {"algo": algo}) | {"evaluations": evaluations}
            shares, seconds = recoveries(name, settings, SEEDS, tops[name][0])
            row.append(f"{with_error(100 * shares, '.1f')}% in {seconds:.2f} s")
        rows.append(row)
    rows.append(["A second truth", "", *(f"{overlap(*tops[name]):.0%}" for name in SMALL)])
    method = f"""Mean ± standard error over {len(SEEDS)} seeds, and CPU time with all overhead. `race` has
        its defaults, which were set on other problems. Each rival has the best of three adaptive replicate
        rules, and `ga` of two population sizes, chosen on the very problem with three other seeds. The rhc
        problems are its first 2,532 rows with 14 variables. A truth is the best 20 on 500 splits, among 200
        subsets screened from all 16,384 on 6 and then 40 other splits; on pneumonia14 that gives the same 20
        as the full enumeration. How far a second truth agrees shows about the ceiling."""
    return Table("Top-20 recovery with 14 variables", method, ["Method", "Evaluations", *SMALL], rows)


def answer_table(rivals: dict[str, Any]) -> Table:
    rows = []
    for method in ("race", *RIVALS, *TODAY):
        seconds = CPU_SECONDS / 2 if method == "race" else CPU_SECONDS
        row = [method if method in TODAY else f"`{method}`", f"{seconds:g} s"]
        for name, like in LARGE.items():
            settings = (
                method if method in TODAY else rivals[like].get(method, {"algo": method}) | {"cpu": seconds}
            )
            row.append(
                with_error(spread(answer, [(name, json.dumps(settings), seed) for seed in SEEDS]), ".2f")
            )
        rows.append(row)
    method = f"""The answer's utility in dollars a case, on 1,000 fresh splits; mean ± standard error over
        {len(SEEDS)} seeds. Higher is better. hyopt's methods also order their finalists on 50 splits,
        outside the budget. The last three score subsets with statsmodels on the same objective, and may
        finish the step in hand when their time is up."""
    peers = ["statsmodels", "scikit-learn", "deap"]
    return Table("The answer with 83 and 52 variables", method, ["Method", "CPU", *LARGE], rows, peers)
