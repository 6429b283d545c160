"""Tuning a genetic algorithm, against Optuna's default sampler with twice the runs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import optuna

import hyopt
from benchmarks.harness import Table
from hyopt.core.problem import Problem
from hyopt.tuning.settings import configured, point_of

RUNS, EVALUATIONS, REPEATS = 200, 2000, 5
SEEN, UNSEEN, TEST_SEEDS = 4, 8, 5
_COMMON = {
    "population": hyopt.Integer(5, 200, log=True),
    "selection.size": hyopt.Integer(1, 5),
    "rates.crossover": hyopt.Real(0, 1),
}
FAMILIES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "QAP, 25 items": (
        {"name": "qap", "n": 25},
        {
            "crossover": hyopt.Choice(["pmx", "c1", "uniform_order"]),
            "mutation": hyopt.Choice(["shift", "exchange", "reversal", "scramble"]),
            "mutation.rate": hyopt.Real(0, 1),
        },
    ),
    "QUBO, 150 bits": (
        {"name": "qubo", "n": 150},
        {
            "crossover": hyopt.Choice(["uniform", "hux", "one_point", "two_point"]),
            "mutation.rate": hyopt.Real(0.001, 0.2, log=True),
        },
    ),
}


def measure() -> list[Table]:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    rows = []
    for name, (source, own) in FAMILIES.items():
        problems = [hyopt.build("problem", source, instance=each + 1).load() for each in range(SEEN + UNSEEN)]
        seen, unseen, space = problems[:SEEN], problems[SEEN:], hyopt.Parameters(_COMMON | own)
        defaults, gains = _tested("ga", unseen), []
        for seed in range(REPEATS):
            options = {"runs": RUNS, "tests": 1, "unseen": 0, "evaluations": EVALUATIONS, "progress": False}
            winners = hyopt.tune("ga", space, seen, seed=seed, **options).algo, _optuna(space, seen, seed)
            gains.append([np.mean((_tested(algo, unseen) - defaults) / np.abs(defaults)) for algo in winners])
        rows.append(
            [
                name,
                *(
                    f"{each.mean():.2%} ({each.min():.2%} to {each.max():.2%})"
                    for each in np.transpose(gains)
                ),
            ]
        )
    return [
        Table(
            "Tuning a genetic algorithm",
            f"""How much better than the defaults the tuned settings do on {UNSEEN} unseen instances, with {TEST_SEEDS}
            seeds each and {EVALUATIONS:,} evaluations a run: the mean and range of {REPEATS} tunings on {SEEN} other
            instances. Population, tournament size, operators and their rates are tuned. Both tuners begin at the
            defaults. A trial of Optuna's is one run on each instance.""",
            ["Instances", f"hyopt, {RUNS} runs", f"Optuna, {2 * RUNS} runs"],
            rows,
            ["optuna"],
        )
    ]


def _value(algo: Any, problem: Problem, seed: int) -> float:
    found = hyopt.solve(problem, algo, evaluations=EVALUATIONS, seed=seed, threads=1, progress=False).value
    return found if problem.maximize else -found


def _tested(algo: Any, problems: Sequence[Problem]) -> np.ndarray:
    return np.array([np.mean([_value(algo, each, seed) for seed in range(TEST_SEEDS)]) for each in problems])


def _optuna(space: hyopt.Parameters, problems: Sequence[Problem], seed: int) -> Any:
    ga = hyopt.build("algo", "ga")

    def suggested(trial: optuna.Trial, name: str, kind: Any) -> Any:
        if isinstance(kind, hyopt.Choice):
            return trial.suggest_categorical(name, kind.values)
        suggest = trial.suggest_int if isinstance(kind, hyopt.Integer) else trial.suggest_float
        return suggest(name, kind.low, kind.high, log=kind.log)

    def objective(trial: optuna.Trial) -> float:
        point = {name: suggested(trial, name, kind) for name, kind in space.parameters.items()}
        algo, seeds = configured(ga, problems[0], point)[0], rng.integers(2**30, size=len(problems)).tolist()
        return float(np.mean([_value(algo, *pair) for pair in zip(problems, seeds, strict=True)]))

    rng = np.random.default_rng(seed)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.enqueue_trial(point_of(ga.resolved(problems[0]), space))
    study.optimize(objective, n_trials=2 * RUNS // len(problems))
    return configured(ga, problems[0], study.best_params)[0]
