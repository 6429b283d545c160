import itertools
import subprocess
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest

import hyopt
from hyopt.catalog import choices

WEIGHTS = np.sin(np.arange(16.0))
BASIC = ["sa", "ga", "tabu", "ls", "random"]
EXACT = [name for name in choices("algo") if name not in ("race", "de")]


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
        for objective in (single, lambda rows, rngs: list(map(single, rows, rngs)))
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
    assert objective.full + objective.deltas == result.evaluations and objective.full < 100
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


def test_the_store_is_bounded_and_stays_right(monkeypatch):
    monkeypatch.setattr("hyopt.core.store.MAX_ENTRIES", 2048)
    result = hyopt.maximize(chain, hyopt.Bits(16), "random", evaluations=9000)
    assert [entry.value for entry in result.top] == [chain(entry.solution) for entry in result.top]


@pytest.mark.parametrize("algo", [*BASIC, "exhaustive"])
@pytest.mark.parametrize("values", list(itertools.permutations([np.nan, 1, 2])))
def test_nan_ranks_last_and_is_counted(algo, values):
    for search, best in [(hyopt.maximize, 2), (hyopt.minimize, 1)]:
        result = search(lambda x: values[x[0]], hyopt.Integers([0], [2]), algo, steps=300)
        assert (result.value, len(result.top), result.spent.failed) == (best, 2, 1)


@pytest.mark.parametrize("noisy", [False, True])
def test_nothing_but_nan_is_an_error(noisy):
    with pytest.raises(hyopt.InputError, match="NaN for every solution"):
        hyopt.maximize(lambda *_: np.nan, hyopt.Bits(30), "ga", evaluations=200, noisy=noisy)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("algo", [*BASIC, "islands"])
def test_an_exception_reaches_the_caller_with_its_traceback(algo, threads):
    calls = itertools.count()

    def fragile(x):
        return 1 / max(30 - next(calls), 0)

    with pytest.raises(ZeroDivisionError) as caught:
        hyopt.maximize(fragile, hyopt.Bits(30), algo, threads=threads)
    assert traceback.extract_tb(caught.tb)[-1].name == "fragile"


def test_an_exception_in_a_numba_function_is_not_swallowed():
    with pytest.raises(ZeroDivisionError):
        hyopt.maximize(numba.njit(lambda x: 1 / (8 - x.sum())), hyopt.Bits(8), "exhaustive")


@pytest.mark.parametrize("returned", [None, "1", [1, 2]])
def test_a_value_that_is_no_number_is_an_error(returned):
    with pytest.raises(TypeError, match="return one number"):
        hyopt.maximize(lambda x: returned, hyopt.Bits(8), "ga")


@pytest.mark.parametrize("algo", EXACT)
def test_ties_are_broken_by_the_seed_alone(algo):
    results = []
    for threads in (1, 2):
        np.random.seed(threads)  # noqa: NPY002
        results.append(
            outcome(hyopt.maximize(lambda x: 0, hyopt.Bits(7), algo, steps=200, seed=0, threads=threads))
        )
    assert results[0] == results[1]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("algo", ["ga", "tabu", "sa", "islands"])
def test_a_time_limit_is_overrun_only_by_the_evaluations_in_flight(algo, threads):
    hyopt.maximize(np.sum, hyopt.Bits(40), algo, evaluations=300)
    starts = []
    hyopt.maximize(
        lambda x: starts.append(time.perf_counter()) or time.sleep(0.05) or 1,
        hyopt.Bits(40),
        algo,
        seconds=0.2,
        threads=threads,
    )
    assert 1 <= len(starts) <= 5 * threads


@pytest.mark.parametrize(
    "algo", [name for name in choices("algo") if "integers" in choices("algo")[name].spaces]
)
def test_integer_bounds_are_both_included(algo):
    seen = set()
    hyopt.maximize(lambda x: seen.add(tuple(x)) or 0, hyopt.Integers([4, 0], [4, 1]), algo, steps=100)
    assert seen == {(4, 0), (4, 1)}


@pytest.mark.parametrize("algo", ["ga", "sa", "tabu", "random", "auto", "exhaustive"])
def test_the_winner_of_pure_noise_averages_zero(algo):
    def noise(x, rng, salt):
        return rng.normal(size=salt * 32 + 32)[salt * 32 + x @ [1, 2, 4, 8, 16]]

    settings = {"replicates": 4} if algo == "exhaustive" else {}
    values = [
        hyopt.maximize(
            lambda x, rng, salt=seed: noise(x, rng, salt),
            hyopt.Bits(5),
            algo,
            noisy=True,
            evaluations=128,
            seed=seed,
            rescore=4,
            top_k=8,
            **settings,
        ).value
        for seed in range(30)
    ]
    assert abs(np.mean(values)) < 3 * 0.5 / np.sqrt(30)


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
