"""The runs in runs-1.tar.xz. Release 0.1.0 made the archive by running this file, so no line of a case may change."""

import json
import sys
import tarfile
import tempfile
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

import hyopt
from hyopt.analysis.truth import Truth
from hyopt.testing import host_of

EVALUATIONS = 1000
OPERATOR_GROUPS = (
    *("acceptance", "candidates", "coding", "crossover", "level_length", "mutation", "neighborhood"),
    *("proposal", "rates", "replacement", "scaling", "schedule", "selection", "tabu_rule"),
)


def numbers(*shape):
    """Irregular whole numbers that no library's generator can change."""
    return (np.arange(1, np.prod(shape) + 1) ** 3 % 1009 % 97).reshape(shape)


def rugged(x):
    values = x.tolist()
    return 500 + sum((a * 7 + i) % 11 - (b * 5 + a * i) % 13 for i, (a, b) in enumerate(pairwise(values)))


def noisy(x, rng):
    return rugged(x) + 8 * rng.random()


class Weighted(hyopt.Problem):
    def __init__(self):
        self.space, self.weights = hyopt.Bits(30), numbers(30) - 40

    def values(self, solutions):
        return (solutions @ self.weights % 331).astype(float)


def cohort(**changes):
    problem = hyopt.build("problem", "pneumonia14").load()
    return problem.replace(**changes) if changes else problem


SPACES = {
    "bits": hyopt.Bits(40),
    "permutations": hyopt.Permutations(12),
    "integers": hyopt.Integers([-5] * 8, 20),
    "reals": hyopt.Reals([-5] * 5, 20),
}
SMALL_SPACES = {
    "bits": hyopt.Bits(9),
    "permutations": hyopt.Permutations(6),
    "integers": hyopt.Integers([0] * 3, 9),
}
CLASSIC = {
    "jump": lambda: hyopt.Jump(60, 2),
    "line": lambda: hyopt.Unitation(numbers(999), line=True),
    "maxcut": lambda: hyopt.MaxCut(numbers(200, 2) % 50, numbers(200)),
    "qubo": lambda: hyopt.Qubo(numbers(30, 30) - 48, maximize=False),
    "qap": lambda: hyopt.Qap(*numbers(2, 12, 12)),
    "flowshop": lambda: hyopt.FlowShop(numbers(4, 15)),
    "cities": lambda: hyopt.Tsp(numbers(30, 2), metric="EUC_2D"),
    "matrix": lambda: hyopt.Tsp(distances=numbers(40, 40) + numbers(40, 40).T),
}
PROBLEMS = {
    **{kind: partial(hyopt.Function, rugged, space) for kind, space in SPACES.items()},
    **{f"small_{kind}": partial(hyopt.Function, rugged, space) for kind, space in SMALL_SPACES.items()},
    **{f"noisy_{kind}": partial(hyopt.Function, noisy, space, noisy=True) for kind, space in SPACES.items()},
    **CLASSIC,
    "subclass": Weighted,
    "cohort": cohort,
    "limited": partial(cohort, max_cost=7, max_variables=5, cutoff=0.3, prevalence=0.1),
}
ENUMERATED = {
    "jump": lambda: hyopt.Jump(8, 2),
    "matrix": lambda: hyopt.Tsp(distances=numbers(5, 5)),
    "subset": lambda: cohort(max_variables=1),
}


def answer(result):
    """All but the final list of a noisy run, which later stages of a search may improve."""
    return {
        "ranking": result.ranking.tolist(),
        "values": result.ranking_values.tolist(),
        "counts": [result.evaluations, result.spent.steps, result.spent.failed],
        "curve": result.curve.evaluations.tolist(),
        "stop_reason": result.stop_reason,
    }


def _cases():
    for name, algorithm in hyopt.choices("algo").items():
        for kind in algorithm.spaces:
            if name == "exhaustive":
                yield f"small_{kind}", name, {"algo": name}
            elif name in ("fda", "beda"):
                yield kind, name, {"algo": name, "population": 60}
            else:
                yield kind, name, {"algo": name}
        if name != "exhaustive":
            yield f"noisy_{algorithm.spaces[0]}", name, {"algo": name}
    for group in OPERATOR_GROUPS:
        for name, operator in hyopt.choices(group).items():
            yield operator.spaces[0], f"{group}={name}", {"algo": (group, name)}
    for name in hyopt.choices("noise"):
        yield "noisy_reals", f"noise={name}", {"algo": "sa", "noise": name}
    for problem in [*CLASSIC, "subclass", "cohort", "limited"]:
        for name in ("auto", "tabu", "ga"):
            yield problem, name, {"algo": name}


def _record(folder):
    answers = {}
    for problem, name, settings in _cases():
        path = folder / "checkpoints" / f"{problem}-{name}.npz"
        try:
            if isinstance(settings["algo"], tuple):
                settings["algo"] = host_of(hyopt.build(*settings["algo"]))
            search = partial(hyopt.solve, PROBLEMS[problem](), evaluations=EVALUATIONS, **settings)
            search(checkpoint=path, callback=lambda status: status.evaluations >= 200, callback_every=7)
        except hyopt.InputError as refusal:
            print(path.stem, refusal)
            continue
        answers[path.stem] = answer(search(resume=path, checkpoint=folder.with_name("finished.npz")))
    (folder / "answers.json").write_text(json.dumps(answers))
    for name, make in ENUMERATED.items():
        result = hyopt.solve(make(), {"name": "exhaustive", "replicates": 4})
        Truth.of(result, make()).store(folder / "truth" / name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(sys.argv[1], "x:xz") as archive:
        _record(runs := Path(scratch, "runs"))
        archive.add(runs, "runs")
