"""Faults that optimisers are prone to, each tried on every component that could have it."""

import itertools
import time
import traceback

import numpy as np
import pytest

import hyopt
from hyopt.algorithms.population.base import PopulationMethod
from hyopt.catalog import build, choices
from hyopt.core.budget import Steps
from hyopt.core.options import Hooks
from hyopt.core.run.loop import RunLoop
from hyopt.operators.genetic.context import Context
from hyopt.testing import host_of

ALGORITHMS = {name: kind for name, kind in choices("algo").items() if kind.__module__.startswith("hyopt.")}
SEARCHES = [name for name in ALGORITHMS if name != "exhaustive"]
POPULATIONS = [name for name, kind in ALGORITHMS.items() if issubclass(kind, PopulationMethod)]
EITHER = pytest.mark.parametrize("noisy", [False, True], ids=["exact", "noisy"])


def binary(algo, length):
    """Strings of zeros and ones, in a space that the algorithm fits."""
    if "integers" not in (spaces := ALGORITHMS[algo].spaces) and "bits" not in spaces:
        return hyopt.Reals([0] * length, 1)  # The objective rounds them.
    return hyopt.Bits(length) if "bits" in spaces else hyopt.Integers([0] * length, 1)


def rounded(x):
    return np.rint(x).astype(int)


def search(objective, algo, length, noisy=False, *, optimize=hyopt.maximize, **settings):
    if algo == "exhaustive":
        settings["replicates"] = 4
    function = (lambda x, rng: objective(rounded(x))) if noisy else lambda x: objective(rounded(x))
    return optimize(function, binary(algo, length), algo, noisy=noisy, **settings)


@EITHER
@pytest.mark.parametrize("algo", ALGORITHMS)
def test_nan_ranks_last_and_is_counted(algo, noisy):
    for values in itertools.permutations([np.nan, 1, 2]):
        for optimize, best in [(hyopt.maximize, 2), (hyopt.minimize, 1)]:
            calls = []

            def objective(x, values=values, calls=calls):
                calls.append(values[x.sum()])
                return calls[-1]

            result = search(
                objective,
                algo,
                2,
                noisy,
                optimize=optimize,
                steps=12 if algo == "bayes" else 120,
                start=[[0, 0], [0, 1], [1, 1]],
            )
            scored = calls[: result.evaluations]
            assert result.spent.failed == np.isnan(scored).sum()
            assert result.value == (best if best in scored else 3 - best)
            assert not np.isnan([entry.value for entry in result.top]).any()


@EITHER
@pytest.mark.parametrize("algo", ALGORITHMS)
def test_nothing_but_nan_is_an_error(algo, noisy):
    with pytest.raises(hyopt.InputError, match="NaN for every solution"):
        search(lambda x: np.nan, algo, 5, noisy, steps=60)


@EITHER
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("algo", ALGORITHMS)
def test_an_exception_reaches_the_caller_with_its_traceback(algo, threads, noisy, eager_threads):
    calls = itertools.count()

    def fragile(x):
        return 1 / max(30 - next(calls), 0)

    with pytest.raises(ZeroDivisionError) as caught:
        search(fragile, algo, 14, noisy, threads=threads)
    assert traceback.extract_tb(caught.tb)[-1].name == "fragile"


@pytest.mark.parametrize("values", [[-3, -30], [-4, 0, 4], [0, 0, 0]])
@pytest.mark.parametrize("name", choices("selection"))
def test_no_selection_favours_the_worse(name, values):
    members, order = np.eye(len(values), dtype=np.int8), np.argsort(values)
    problem = hyopt.Function(np.sum, hyopt.Bits(len(values)))
    context = Context(np.random.default_rng(0), problem.space, 0.0)
    parents = build("selection", name).resolved(problem)(members, np.array(values, float), 30_000, context)
    assert np.all(np.diff(np.bincount(parents, minlength=len(values))[order]) > -500)


def members_after_each_step(algorithm, space, steps, start=None):
    seen = []
    hooks = Hooks(start=start, callback=lambda _: seen.append(run._state.members.copy()), callback_every=1)
    run = RunLoop(hyopt.Function(np.sum, space), algorithm, Steps(limit=steps), hooks=hooks)
    run.execute()
    return [members for members in seen if len(members)]


@pytest.mark.parametrize(
    "algo", [name for name in POPULATIONS if "replacement" in ALGORITHMS[name].model_fields]
)
def test_three_elites_of_four_keep_a_given_optimum(algo):
    operators = {"replacement": {"name": "elitist", "elites": 3}, "mutation": {"name": "flip", "rate": 0.5}}
    generations = members_after_each_step(
        build("algo", algo, population=4, **operators), hyopt.Bits(6), 900, [1] * 6
    )
    assert {members.sum(axis=1).max() for members in generations} == {6}


@pytest.mark.parametrize(("population", "length"), [(1, 11), (2, 11), (3, 11), (5, 11), (7, 11), (10, 2)])
@pytest.mark.parametrize("algo", POPULATIONS)
def test_a_population_is_kept_exactly_or_refused_with_its_minimum(algo, population, length):
    least = 4 if algo == "de" else 2
    if population < least:
        with pytest.raises(hyopt.InputError, match=f"equal to {least}"):
            build("algo", algo, population=population)
        return
    algorithm = build("algo", algo, population=population, **({"exact_bits": 0} if algo == "beda" else {}))
    assert {
        *map(
            len,
            members_after_each_step(
                algorithm, binary(algo, length), 1500 if "improver" in dict(algorithm) else 60
            ),
        )
    } == {population}


@EITHER
@pytest.mark.parametrize("algo", ALGORITHMS)
def test_ties_are_broken_by_the_seed_alone(algo, noisy, eager_threads):
    results = []
    for threads in (1, 2):
        np.random.seed(threads)  # noqa: NPY002
        result = search(lambda x: 0, algo, 6, noisy, steps=70, threads=threads, rescore=2)
        results.append((result.to_dict()["top"], result.evaluations))
    assert results[0] == results[1]


@EITHER
@pytest.mark.parametrize("budget", [1, 7, 25])
@pytest.mark.parametrize("algo", SEARCHES)
def test_tiny_budgets_are_kept(algo, budget, noisy):
    calls = []
    result = search(lambda x: calls.append(1) or x.sum(), algo, 40, noisy, evaluations=budget)
    assert len(calls) == result.evaluations + result.spent.rescoring <= budget
    assert result.evaluations == budget or noisy


@pytest.mark.parametrize(
    ("threads", "noisy"),
    [(2, False), *(pytest.param(1, noisy, marks=pytest.mark.slow) for noisy in (False, True))],
)
@pytest.mark.parametrize("algo", ALGORITHMS)
def test_a_time_limit_is_overrun_only_by_the_evaluations_in_flight(algo, threads, noisy):
    calls = itertools.count()

    def slow(x):
        time.sleep(0.05 if next(calls) < 9 else 0)  # Re-scoring is apart, and need not wait.
        return 1

    result = search(slow, algo, 14, noisy, seconds=0.1, threads=threads, rescore=2)
    assert 1 <= result.evaluations <= 3 * threads


ANNEALERS = [
    *(build("algo", name) for name in ("gsa", "chains", "switching", "relay", "beda")),
    *(
        host_of(build(group, name))
        for group in ("schedule", "acceptance", "proposal", "level_length")
        for name in choices(group)
        if name != "by_state"
    ),
]


@pytest.mark.filterwarnings("error")
def test_a_constant_objective_calibrates_every_annealer():
    for algorithm in ANNEALERS:
        assert hyopt.maximize(lambda x: 3, hyopt.Bits(9), algorithm, steps=600).value == 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("temperature", [0, 1e-300])
@pytest.mark.parametrize("acceptance", choices("acceptance"))
@pytest.mark.parametrize("proposal", choices("proposal"))
def test_a_temperature_of_zero_is_greedy_and_a_tiny_one_is_safe(proposal, acceptance, temperature):
    problem = hyopt.Function(lambda x: x @ ([1e6, -1e6] * 5), hyopt.Bits(10))
    values, schedule = [], {"name": "constant", "temperature": temperature}
    algorithm = build("algo", "sa", schedule=schedule, proposal=proposal, acceptance=acceptance)
    hooks = Hooks(callback=lambda _: values.append(run._state.walker.cursor.value), callback_every=1)
    run = RunLoop(problem, algorithm, Steps(limit=300), hooks=hooks)
    assert run.execute().value == 5e6
    assert temperature or np.all(np.diff(values) >= 0)


class Weighted:
    """A weighted sum, with a delta for each kind of move."""

    full = 0
    weights = np.sin(np.arange(9))

    def __call__(self, x):
        self.full += 1
        return x @ self.weights

    def step_delta(self, x, i, new):
        return (new - x[i]) * self.weights[i]

    def flip_delta(self, x, i):
        return self.step_delta(x, i, 1 - x[i])

    def swap_delta(self, x, i, j):
        return self.step_delta(x, i, x[j]) + self.step_delta(x, j, x[i])

    def reverse_delta(self, x, i, j):
        return (x[i : j + 1][::-1] - x[i : j + 1]) @ self.weights[i : j + 1]


@pytest.mark.parametrize("algo", ["sa", "tabu", "ls"])
@pytest.mark.parametrize(
    "space",
    [hyopt.Bits(9), hyopt.Permutations(9), hyopt.Integers([0] * 9, 9), hyopt.Reals([0] * 9, 1)],
    ids=lambda space: space.kind,
)
def test_the_summed_deltas_of_a_users_objective_equal_a_full_evaluation(space, algo):
    objective = Weighted()
    result = hyopt.maximize(objective, space, algo, evaluations=1000)
    assert objective.full < 100
    assert [entry.value for entry in result.top] == pytest.approx(
        [objective(entry.solution) for entry in result.top]
    )


ON_INTEGERS = [
    host_of(build(group, name))
    for group in ("algo", "neighborhood", "mutation", "crossover", "coding")
    for name, kind in choices(group).items()
    if "integers" in kind.spaces and kind.__module__.startswith("hyopt.")
]


def test_integer_bounds_are_both_included():
    for algorithm in ON_INTEGERS:
        seen = set()
        space = hyopt.Integers([4, 0], [4, 1])
        hyopt.maximize(
            lambda x, seen=seen: seen.add(tuple(x)) or 0, space, algorithm, steps=100, start=[4, 0]
        )
        assert seen == {(4, 0), (4, 1)}, algorithm


@pytest.mark.parametrize(
    ("algo", "noise"), [*((algo, None) for algo in ALGORITHMS), ("ga", "fixed"), ("ga", "rising")]
)
def test_the_winner_of_pure_noise_averages_zero(algo, noise):
    """The best of eight means of four would average 0.7."""

    def objective(rows, generators):
        return [
            rng.normal(size=32)[rounded(x) @ [1, 2, 4, 8, 16]]
            for x, rng in zip(rows, generators, strict=True)
        ]

    settings = {"noisy": True, "batch": True, "steps": 32, "rescore": 4, "top_k": 8, "noise": noise}
    own = {"replicates": 4} if algo == "exhaustive" else {}
    seeds = range(1 if own else 16)  # An enumeration ignores the seed, so all its finalists count instead.
    results = [
        hyopt.maximize(objective, binary(algo, 5), algo, seed=seed, **settings, **own) for seed in seeds
    ]
    values = [entry.value for result in results for entry in result.top[: 8 if own else 1]]
    assert abs(np.mean(values)) < 3 * 0.5 / np.sqrt(len(values))


@pytest.mark.parametrize("algo", ["de", "exhaustive"])
def test_the_remaining_methods_score_only_feasible_solutions(algo):
    sizes = []
    search(
        lambda x: sizes.append(x.sum()) or x.sum() - 1e6,
        algo,
        12,
        feasible=lambda x: x.sum() <= 2,
        steps=4096,
    )
    assert max(sizes) == 2
