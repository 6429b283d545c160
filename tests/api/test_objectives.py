import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np
import pytest

import hyopt
from hyopt.catalog import choices

WEIGHTS = np.sin(np.arange(16.0))
BASIC = ["sa", "ga", "tabu", "ls", "random"]
EXACT = [name for name, algo in choices("algo").items() if "bits" in algo.spaces and not algo.own_replicates]


def chain(x):
    return (x * WEIGHTS).sum() + (x[1:] * x[:-1]).sum() / 4


def outcome(result):
    return result.to_dict()["top"], result.evaluations, result.spent.steps


def test_importing_hyopt_and_solving_load_neither_hydra_nor_mlflow():
    code = (
        "import sys, hyopt; assert 'numpy' not in sys.modules;"
        "hyopt.maximize(sum, hyopt.Bits(3), 'random', evaluations=5, store=False, batch=False);"
        "assert not {'hydra', 'mlflow', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("algo", BASIC)
def test_every_form_of_an_objective_gives_the_same_result(algo):
    def search(objective, **settings):
        return outcome(hyopt.maximize(objective, hyopt.Bits(16), algo, evaluations=300, **settings))

    plain = search(chain)
    assert search(lambda rows: [chain(x) for x in rows], batch=True) == plain
    with ThreadPoolExecutor(3) as executor:
        assert search(chain, executor=executor) == plain
    for threads in (1, 2):
        compiled = search(COMPILED, threads=threads)
        assert [entry["solution"] for entry in compiled[0]] == [entry["solution"] for entry in plain[0]]


COMPILED = numba.njit(chain)


def test_processes_take_a_lambda_and_give_the_same_result():
    settings = {"algo": "ga", "evaluations": 200, "noisy": True, "rescore": 2}
    results = [
        hyopt.maximize(lambda x, rng: x.sum() + rng.normal(), hyopt.Bits(9), **settings, processes=count)
        for count in (None, 2)
    ]
    assert outcome(results[0]) == outcome(results[1])


def test_a_noisy_batch_function_gets_the_same_generators():
    def single(x, rng):
        return chain(x) + rng.normal()

    results = [
        hyopt.maximize(
            objective, hyopt.Bits(16), "sa", evaluations=300, noisy=True, batch=objective is not single
        )
        for objective in (single, lambda rows, rngs: list(map(single, rows, rngs, strict=True)))
    ]
    assert outcome(results[0]) == outcome(results[1])


@pytest.mark.parametrize("algo", ["sa", "tabu", "ls", "gls"])
def test_an_object_with_deltas_is_scored_by_them(algo):
    class Displacement:
        full = deltas = 0

        def __call__(self, x):
            self.full += 1
            return np.abs(x - np.arange(9)).sum()

        def swap_delta(self, x, i, j):
            self.deltas += 1
            return abs(x[i] - j) + abs(x[j] - i) - abs(x[i] - i) - abs(x[j] - j)

    objective = Displacement()
    result = hyopt.minimize(objective, hyopt.Permutations(9), algo, evaluations=3000)
    assert objective.full + objective.deltas == result.evaluations <= 3000 and objective.full < 150
    assert [entry.value for entry in result.top] == [objective(entry.solution) for entry in result.top]
    assert result.value == 0


@pytest.mark.parametrize("algo", EXACT)
def test_no_solution_is_scored_twice_and_the_best_is_the_best_in_the_log(algo):
    log = []
    team = "workers" in choices("algo")[algo].model_fields  # Each worker has its own store.
    result = hyopt.maximize(
        lambda x: log.append(x) or x.sum(),
        hyopt.Bits(8),
        algo,
        evaluations=256,
        **({"workers": 1} if team and algo != "switching" else {}),
    )
    assert result.value == result.solution.sum() == max(x.sum() for x in log)
    assert algo == "switching" or len({x.tobytes() for x in log}) == len(log)


def test_an_exception_in_a_numba_function_is_not_swallowed():
    with pytest.raises(ZeroDivisionError):
        hyopt.maximize(numba.njit(lambda x: 1 / (8 - x.sum())), hyopt.Bits(8), "exhaustive")


@pytest.mark.parametrize("returned", [None, "1", [1, 2]])
def test_a_value_that_is_no_number_is_an_error(returned):
    with pytest.raises(TypeError, match="return one number"):
        hyopt.maximize(lambda x: returned, hyopt.Bits(8), "ga")


def test_replicates_are_pooled_and_shared():
    draws = {}

    def objective(x, rng):
        draws.setdefault(x.tobytes(), []).append(rng.random())
        return x.sum()

    result = hyopt.maximize(
        objective,
        hyopt.Bits(3),
        "sa",
        noisy=True,
        steps=500,
        top_k=1,
        rescore=2,
        noise={"name": "rising", "end": 9},
    )
    best = draws.pop(result.solution.tobytes())[:-2]
    assert len(set(best)) == len(best) > 4
    assert all(numbers == best[: len(numbers)] for numbers in draws.values())


def test_adaptive_replicates_go_to_the_contenders():
    counts = np.zeros(256, int)

    def objective(x, rng):
        number = x @ 2 ** np.arange(8)
        counts[number] += 1
        return number / 50 + rng.normal(size=256)[number]

    rule = {"name": "adaptive", "most": 32, "start": 2}
    result = hyopt.maximize(
        objective, hyopt.Bits(8), "random", noisy=True, steps=1500, noise=rule, top_k=1, rescore=2
    )
    assert counts[:100].mean() < 8 < 16 < counts[-20:].mean()
    assert np.median(result.ranking @ 2 ** np.arange(8)) > 230


def test_the_store_is_bounded_and_stays_right(monkeypatch):
    monkeypatch.setattr("hyopt.core.evaluation.backend.MAX_ENTRIES", 2048)
    log = []
    result = hyopt.maximize(
        lambda x: log.append(x.tobytes()) or chain(x), hyopt.Bits(16), "random", evaluations=9000
    )
    assert len(set(log[:1000])) == 1000 and len(set(log)) < 8900
    assert [entry.value for entry in result.top] == [chain(entry.solution) for entry in result.top]


def test_a_redefined_landscape_runs_its_new_code():
    def best(factor):
        class Ones(NamedTuple):
            x: np.ndarray

            def value(self, x):
                return factor * x[0]

        class Problem(hyopt.CompiledProblem):
            space = hyopt.Bits(2)

            def landscape(self):
                return Ones(np.zeros(2, np.int8))

        return Problem().evaluate([1, 0])

    assert [best(2.0), best(3.0)] == [2, 3]


@pytest.mark.parametrize(
    "source",
    [
        "def f(x, *, k=@): return k",
        "def f(x): return x[0] in {0, @}",
        "class Base:\n def __call__(self, x): return @\nclass F(Base): pass\nf = F()",
        "class F:\n def __call__(self, x): return self.g()\n def g(self): return @\nf = F()",
    ],
)
def test_an_edited_objective_has_another_fingerprint(source):
    def fingerprint(number):
        exec(source.replace("@", str(number)), names := {})
        return hyopt.Function(names["f"], hyopt.Bits(2)).fingerprint()

    assert fingerprint(1) == fingerprint(1) != fingerprint(2)


def test_a_method_that_is_edited_in_place_changes_the_fingerprint():
    class Objective:
        def part(self, x):
            return x.sum()

        def __call__(self, x):
            return self.part(x)

    before = hyopt.Function(Objective(), hyopt.Bits(2)).fingerprint()
    Objective.part = lambda self, x: -x.sum()
    assert hyopt.Function(Objective(), hyopt.Bits(2)).fingerprint() != before
