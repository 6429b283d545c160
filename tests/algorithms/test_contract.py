from functools import partial

import pytest

import hyopt
from hyopt.catalog import build, choices, groups
from hyopt.core.algorithm import Part
from hyopt.testing import SPACES, check_component, check_contract, host_of

PARTS = [
    (group, name)
    for group in groups()
    for name, component in choices(group).items()
    if issubclass(component, Part) and component.__module__.startswith("hyopt.")
]
# These need a problem of their own, and are checked below.
SPECIAL = {
    ("algo", "bayes"),
    ("algo", "exhaustive"),
    ("algo", "irace"),
    ("algo", "race"),
    ("schedule", "by_state"),
    ("neighborhood", "near"),
}
ON_BITS = [
    name for name, algo in choices("algo").items() if "bits" in algo.spaces and ("algo", name) not in SPECIAL
]
OPERATORS = [part for part in PARTS if part not in SPECIAL and part[0] != "algo"]


@pytest.mark.parametrize(
    "name", [name for group, name in PARTS if group == "algo" and (group, name) not in SPECIAL]
)
def test_every_algorithm_keeps_the_contract(name, eager_threads):
    check_component("algo", name, evaluations=401)


@pytest.mark.parametrize(("group", "name"), OPERATORS)
def test_every_operator_keeps_it_on_one_of_its_spaces(group, name):
    operator = build(group, name)
    space = SPACES[operator.spaces[OPERATORS.index((group, name)) % len(operator.spaces)]]
    for noisy in (False, True):
        check_contract(host_of(operator), space, noisy=noisy, evaluations=201)


@pytest.mark.slow
@pytest.mark.parametrize(("group", "name"), OPERATORS)
def test_every_operator_keeps_it_on_all_of_them(group, name):
    check_component(group, name, evaluations=201)


def test_the_model_based_method_keeps_it():
    check_component("algo", "bayes", evaluations=17)


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize(("name", "evaluations"), [("auto", 17), ("cmaes", 201), ("portfolio", 201)])
def test_named_parameters_keep_it(name, evaluations, noisy):
    space = hyopt.Parameters(
        a=hyopt.Real(0.01, 9, log=True), b=hyopt.Integer(0, 5), c=hyopt.Choice([3, None])
    )
    check_contract(build("algo", name), space, noisy=noisy, evaluations=evaluations)


@pytest.mark.parametrize("name", ["fda", "beda"])
def test_factorised_methods_keep_it_past_their_first_generation(name):
    check_component("algo", {"name": name, "population": 40})


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize("space", [hyopt.Bits(6), hyopt.Permutations(4), hyopt.Integers([0, -2], [4, 3])])
def test_exhaustive_keeps_it(space, noisy):
    check_contract(build("algo", "exhaustive", replicates=4), space, noisy=noisy, evaluations=300)


def test_irace_keeps_it():
    check_component("algo", {"name": "irace", "races": 3}, evaluations=61)


def test_race_keeps_it(eager_threads):
    check_contract(build("algo", "race"), SPACES["bits"], noisy=True, evaluations=900)


@pytest.mark.parametrize(("kind", "states"), [("bits", 12), ("integers", 34)])
def test_a_schedule_by_state_keeps_it(kind, states):
    schedule = build("schedule", "by_state", betas=[0.1 * state for state in range(states)])
    for noisy in (False, True):
        check_contract(host_of(schedule), SPACES[kind], noisy=noisy, evaluations=200)


def test_suggested_moves_keep_it(tmp_path):
    tour, path = build("problem", "tsp", n=30).load(), tmp_path / "state.npz"
    search = partial(hyopt.solve, tour, "sa", neighborhood="near", evaluations=5001)
    whole = search(threads=1)
    search(checkpoint=path, callback=lambda _: True, callback_every=1500)
    assert search(resume=path, threads=2).to_dict()["top"] == whole.to_dict()["top"]
    assert whole.evaluations == 5001 and whole.value == tour.evaluate(whole.solution)


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize("noise", choices("noise"))
@pytest.mark.parametrize("algo", ["sa", "ga"])
def test_every_noise_rule_keeps_it(algo, noise, shared):
    rule = {"name": noise, "shared": shared}
    check_contract(build("algo", algo), SPACES["bits"], noisy=True, evaluations=2001, noise=rule)


@pytest.mark.parametrize("name", ON_BITS)
def test_cheap_moves_give_one_result_however_the_run_is_cut(name, tmp_path):
    problem = build("problem", "maxcut", n=40).load()
    limit = 600 if name == "genitor" else 6001
    settings = {"algo": name, "evaluations": limit, "seed": 2}
    whole = hyopt.solve(problem, threads=1, **settings)
    path = tmp_path / "state.npz"
    hyopt.solve(
        problem,
        threads=2,
        checkpoint=path,
        callback=lambda s: s.steps > limit / 3,
        callback_every=97,
        **settings,
    )
    resumed = hyopt.solve(problem, threads=2, resume=path, **settings)
    assert resumed.to_dict()["top"] == whole.to_dict()["top"]
    assert resumed.evaluations == whole.evaluations == limit
    assert whole.value == problem.evaluate(whole.solution) == whole.curve.values[-1]
    assert hyopt.solve(problem, name, evaluations=2 * limit, seed=2, resume=path).evaluations == 2 * limit


@pytest.mark.parametrize("name", ON_BITS)
def test_only_feasible_solutions_are_scored(name):
    seen = []

    def objective(x):
        seen.append(x.sum())
        return x @ range(60) - 1e6

    def drop_the_first(x):
        x[x.nonzero()[0][:-2]] = 0

    for rule in ({"feasible": lambda x: x.sum() <= 2}, {"repair": drop_the_first}):
        small = {"population": 8} if "population" in choices("algo")[name].model_fields else {}
        result = hyopt.maximize(objective, hyopt.Bits(60), name, steps=400, **rule, **small)
        assert result.value == objective(result.solution) > -1e6
    assert max(seen) == 2


def test_the_contract_catches_a_crossover_that_breaks_permutations():
    class Splice(hyopt.Crossover):
        def __call__(self, mothers, fathers, context):
            mothers[:, :2] = fathers[:, :2]
            return mothers, fathers

    with pytest.raises(hyopt.InputError, match="not in Permutations"):
        check_component("crossover", Splice())
