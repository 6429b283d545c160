"""What a second thread gains for the parallel forms."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

import hyopt
from benchmarks.harness import Table
from hyopt.catalog import build

FORMS_ON_SUBSETS = {
    "switching": "",
    "islands": "",
    "ga": ", fitness in parallel",
    "tabu": ", neighborhood split",
}


def measure() -> list[Table]:
    cut, cohort = build("problem", "maxcut", n=5000).load(), build("problem", "pneumonia83").load()
    forms = [
        (f"`{algo}`", "Max-Cut, 5,000 nodes", cut, {"algo": algo, "evaluations": 2 * 10**8})
        for algo in ("independent", "chains")
    ] + [
        (f"`{algo}`{shared}", f"pneumonia83, {splits} splits", cohort, {"algo": algo, **_fits(splits)})
        for algo, shared in FORMS_ON_SUBSETS.items()
        for splits in (50, 200)
    ]
    return [
        Table(
            "Two threads against one",
            """The same seed and evaluation budget, so the same result; the best of four runs. The last column is what
            the machine gave, between those runs, to two one-thread searches side by side. Late in a run of
            `switching`, a step often has only one proposal that is not stored, and 50 splits of it take under the
            millisecond that is worth sharing.""",
            ["Form", "Problem", "One thread, s", "Speed-up", "Two separate searches"],
            [[form, name, *_speed_up(problem, settings)] for form, name, problem, settings in forms],
        ),
        Table(
            "Simultaneous proposals",
            """Accepted moves a second with two simultaneous proposals on two threads, as a multiple of plain annealing
            on one. The second proposal is wasted whenever the first passes, and waking a thread takes some 0.1 ms. So
            they pay for slow objectives at low temperatures, and not for quick ones or at high temperatures.""",
            ["Evaluation, ms", "Most pass", "About 1 in 20 pass"],
            [_simultaneous(work) for work in (10**3, 3 * 10**5)],
        ),
    ]


def _fits(splits: int) -> dict[str, Any]:
    noise = {"name": "fixed", "replicates": splits}
    return {"evaluations": 1000 * max(splits, 100), "noise": noise, "rescore": 2, "top_k": 1}


def _speed_up(problem: Any, settings: dict[str, Any]) -> list[str]:
    def search(threads: int) -> float:
        return hyopt.solve(problem, threads=threads, **settings).spent.seconds

    with ThreadPoolExecutor(2) as pool:
        one, two, both = np.min(
            [(search(1), search(2), max(pool.map(search, [1, 1]))) for _ in range(4)], axis=0
        )
    return [f"{one:.2f}", f"{one / two:.2f}", f"{2 * one / both:.2f}"]


def _simultaneous(work: int) -> list[str]:
    load = np.linspace(0, 1, work)
    # NumPy releases the GIL.
    problem = hyopt.Function(lambda x: x.sum() + 0 * np.sin(load)[0], hyopt.Bits(200))

    def rate(temperature: float, width: int) -> tuple[float, float]:
        schedule = {"name": "constant", "temperature": temperature}
        algorithm = build(
            "algo",
            "sa",
            schedule=schedule,
            proposal={"name": "simultaneous", "size": width} if width > 1 else "random",
        )
        start = np.random.default_rng(0).random(200) < 1 / (1 + np.exp(-1 / temperature))
        steps = min(10**8 // work, 10_000)
        spent = hyopt.solve(problem, algorithm, steps=steps, threads=width, store=False, start=start).spent
        # At equilibrium a flip passes with this chance. Counting passes would add their sampling error.
        passing = 2 / (1 + np.exp(1 / temperature))
        return spent.steps / width * (
            1 - (1 - passing) ** width
        ) / spent.seconds, spent.seconds / spent.evaluations

    rate(1, 2)
    ratios = [rate(temperature, 2)[0] / rate(temperature, 1)[0] for temperature in (10, 0.27)]
    return [f"{1000 * rate(1, 1)[1]:.2f}", *(f"{ratio:.2f}" for ratio in ratios)]
