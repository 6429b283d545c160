"""The default method against Optuna's default sampler, on mixed spaces and small budgets."""

import time
from typing import Any

import numpy as np
import optuna
from scipy.stats import gmean

import hyopt
from benchmarks.harness import Table
from benchmarks.mixed_problems import TASKS, Tunable

BUDGETS = (50, 200)
SEEDS = (11, 12, 13)
"""Of the tasks and the searches. The defaults were set on lower seeds."""
FLOOR = 1e-4
"""Regrets count as at least this share of a median random point's, so that no solved task rules the mean."""


def with_optuna(task: Tunable, evaluations: int, seed: int) -> list[float]:
    """The loss of each trial."""

    def suggested(trial: optuna.Trial, name: str, kind: Any) -> Any:
        if isinstance(kind, hyopt.Choice):
            return trial.suggest_categorical(name, kind.values)
        suggest = trial.suggest_int if isinstance(kind, hyopt.Integer) else trial.suggest_float
        return suggest(name, kind.low, kind.high, log=kind.log)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=type(optuna.create_study().sampler)(seed=seed))
    kinds = task.space.parameters.items()
    study.optimize(
        lambda trial: task.loss({name: suggested(trial, name, kind) for name, kind in kinds}), evaluations
    )
    return [trial.value for trial in study.trials]


def with_hyopt(task: Tunable, evaluations: int, seed: int) -> tuple[float, float]:
    """The least loss, and the CPU seconds for each proposal without those of the loss."""
    inside = 0.0

    def timed(point: dict[str, Any]) -> float:
        nonlocal inside
        began, loss = time.process_time(), task.loss(point)
        inside += time.process_time() - began
        return loss

    result = hyopt.minimize(timed, task.space, evaluations=evaluations, seed=seed)
    return result.value, (result.spent.cpu_seconds - inside) / result.evaluations


def regrets(task: Tunable, seed: int) -> tuple[Any, float]:
    """For random search, Optuna and hyopt at each budget; and hyopt's longest time for each proposal."""
    rows = task.space.sample(np.random.default_rng(seed), max(BUDGETS))
    random, theirs = (
        [task.loss(task.space.decode(row)) for row in rows],
        with_optuna(task, max(BUDGETS), seed),
    )
    ours, seconds = zip(*(with_hyopt(task, budget, seed) for budget in BUDGETS), strict=True)
    losses = np.array([*([min(each[:budget]) for budget in BUDGETS] for each in (random, theirs)), ours])
    least = losses.min() if task.least is None else task.least
    return np.maximum((losses - least) / (np.median(random) - least), FLOOR), max(seconds)


def measure() -> list[Table]:
    ratios, seconds = {}, {}
    for name, task in TASKS.items():
        found, times = zip(*(regrets(task(seed), seed) for seed in SEEDS), strict=True)
        random, theirs, ours = gmean(found)
        ratios[name], seconds[name] = np.append(ours / theirs, random[-1] / theirs[-1]), max(times)
    groups = {name: [name] for name in TASKS} | {
        "All generated": [name for name, task in TASKS.items() if task(1).least is not None],
        "All models": [name for name, task in TASKS.items() if task(1).least is None],
        "All marked †": [name for name in TASKS if "†" in name],
        "All": list(TASKS),
    }
    return [
        Table(
            "Mixed spaces",
            f"""Regret over that of Optuna's default sampler, as a geometric mean over {len(SEEDS)} seeds; below 1 is
            better. A model's regret is its held-out loss over the least that any of the runs found. Regrets count as
            at least {FLOOR:g} of a median random point's. Counts are of reals, integers and five-way choices in a
            BBOB function. The defaults were set on other seeds, and without the tasks marked †.""",
            [
                "Task",
                *(f"`auto`, {budget} evaluations" for budget in BUDGETS),
                f"Random search, {BUDGETS[-1]}",
                "`auto`'s ms a proposal, at most",
            ],
            [
                [
                    group,
                    *(f"{ratio:.2g}" for ratio in gmean([ratios[name] for name in names])),
                    f"{1000 * max(seconds[name] for name in names):.0f}",
                ]
                for group, names in groups.items()
            ],
            ["optuna", "scikit-learn"],
        )
    ]
