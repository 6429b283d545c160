"""What makes each of the other methods itself."""

import itertools

import numpy as np
import pytest

import hyopt
from hyopt.catalog import build
from hyopt.core.budget import Steps
from hyopt.core.options import Hooks, RunOptions
from hyopt.core.run.loop import RunLoop

TABLE = np.random.default_rng(1).random(2**12)


def rugged(x):
    return TABLE[x @ 2 ** np.arange(len(x))]


def traps(rows):
    ones = rows.reshape(len(rows), -1, 4).sum(axis=2)
    return np.where(ones == 4, 4, 3 - ones).sum(axis=1)


def is_local_optimum(x):
    return all(rugged(x ^ flip) <= rugged(x) for flip in np.eye(len(x), dtype=int))


def watch(algo, read, steps, objective=rugged, length=12, start=None, every=1):
    seen = []
    hooks = Hooks(start=start, callback=lambda _: seen.append(read(run._state)), callback_every=every)
    run = RunLoop(
        hyopt.Function(objective, hyopt.Bits(length)),
        build("algo", algo),
        Steps(limit=steps),
        RunOptions(),
        hooks,
    )
    run.execute()
    return seen


def calls_of(algo, objective, length, **settings):
    calls = []
    hyopt.maximize(
        lambda x: calls.append(x) or objective(x), hyopt.Bits(length), algo, store=False, **settings
    )
    return np.array(calls)


@pytest.mark.parametrize("proposal", ["cyclic", "best"])
def test_local_search_stops_at_a_local_optimum_even_on_a_plateau(proposal):
    result = hyopt.maximize(rugged, hyopt.Bits(12), "ls", restart="none", proposal=proposal)
    assert result.stop_reason == "finished" and is_local_optimum(result.solution)
    assert (
        hyopt.maximize(lambda x: 0, hyopt.Bits(12), "ls", restart="none", proposal=proposal).spent.steps == 12
    )


def test_first_and_best_improvement_take_different_first_moves():
    for proposal, expected in [("cyclic", [1, 1, 1, 1]), ("best", [0, 0, 0, 1])]:
        result = hyopt.maximize(
            lambda x: x @ [1, 2, 3, 4], hyopt.Bits(4), "ls", start=[0] * 4, steps=4, proposal=proposal
        )
        assert result.solution.tolist() == expected


def test_restarts_are_near_the_best_optimum_or_anywhere():
    nearby, anywhere = (
        calls_of("ls", np.sum, 99, start=[1] * 99, steps=3000, restart=way) for way in ("perturb", "random")
    )
    assert nearby.sum(axis=1).min() >= 90 > 60 > anywhere.sum(axis=1).min()


def test_vns_widens_after_failures_and_narrows_after_a_success():
    peaks = {0: 1, 3: 2}
    calls = calls_of("vns", lambda x: peaks.get(x.sum(), 0), 9, start=[0] * 9, steps=260, ties=False)
    ones = calls.sum(axis=1)
    success = np.argmax(ones == 3)
    assert set(ones[1:28]) == {1} and set(ones[28:163]) == {1, 2} and success >= 163
    assert set(np.abs(calls[success + 1 : success + 28] - calls[success]).sum(axis=1)) == {1}


@pytest.mark.parametrize("space", [hyopt.Reals([-5000] * 8, 5000), hyopt.Integers([-5000] * 8, 5000)])
def test_vns_crosses_a_wide_range_and_still_ends_on_the_optimum(space):
    result = hyopt.minimize(lambda x: np.abs(x - 1234).sum(), space, algo="vns", evaluations=10_000)
    assert result.value < 1


def test_elites_keep_a_seeded_optimum_in_every_generation():
    def best_of_each(replacement):
        algo = {
            "name": "ga",
            "population": 4,
            "replacement": replacement,
            "mutation": {"name": "flip", "rate": 0.5},
        }
        return watch(algo, lambda state: state.members.sum(axis=1).max(), 100, np.sum, start=[1] * 12)

    assert set(best_of_each({"name": "elitist", "elites": 3})) == {12}
    assert min(best_of_each("generational")) < 12


@pytest.mark.parametrize("replacement", hyopt.choices("replacement"))
@pytest.mark.parametrize(("population", "length"), [(1, 9), (2, 9), (3, 9), (5, 9), (7, 9), (10, 2)])
def test_a_population_is_kept_exactly_or_refused_with_its_minimum(replacement, population, length):
    algo = {"name": "ga", "population": population, "replacement": replacement}
    if population == 1 or (population, replacement) == (2, "elitist"):
        with pytest.raises(hyopt.InputError, match=r"equal to 2|at least 3"):
            watch(algo, len, 1, pytest.fail)
    else:
        assert set(watch(algo, lambda state: len(state.members), 60, length=length)) == {population}


def test_a_repetition_keeps_its_best_share_and_redraws_the_rest():
    algo = {"name": "ga", "population": 20, "repetitions": 2, "keep": 0.25}
    values = watch(algo, lambda state: state.values.copy(), 2000, np.sum, 60)
    before, after = next(pair for pair in itertools.pairwise(values) if pair[1].min() < pair[0].min())
    assert after[:5].tolist() == sorted(before)[:-6:-1] and after[5:].max() < 42 < before.min()


def test_genitor_replaces_only_the_worst_member():
    for before, after in itertools.pairwise(watch("genitor", lambda state: state.values.copy(), 120)):
        assert set(np.flatnonzero(before != after)) <= {before.argmin()}


def test_chc_prevents_incest_and_diverges_from_its_best():
    algo = {"name": "chc", "population": 10}
    states = watch(algo, lambda state: (state.threshold, state.members.copy()), 2000, np.sum, 40)
    assert states[0][0] == 10
    threshold, members = next(after for before, after in itertools.pairwise(states) if after[0] > before[0])
    assert threshold == pytest.approx(0.35 * 0.65 * 40)
    assert (members != members[0]).sum(axis=1).tolist() == [0] + [14] * 9
    assert members[0].sum() > 30
    twins = calls_of(algo, np.sum, 40, start=[[1] * 40] * 5 + [[0] + [1] * 39] * 5, steps=11)
    assert twins[10].sum() >= 39


def test_genetic_local_search_holds_only_local_optima():
    members = watch("gls", lambda state: state.members.astype(int), 3000, every=500)[-1]
    assert all(map(is_local_optimum, members))
    assert not all(
        map(
            is_local_optimum, watch({"name": "ga", "population": 10}, lambda s: s.members.astype(int), 30)[-1]
        )
    )


def test_g_bit_improvement_climbs_from_only_the_best_and_only_now_and_then():
    states = watch(
        "gbit", lambda state: (state.generation, state.waiting, state.values.copy()), 1500, np.sum, 40
    )
    assert {generation % 5 for generation, waiting, _ in states if waiting} == {0}
    first = next(values for _, _, values in states if len(values))
    assert np.sum(first == 40) == 3


def test_the_other_hybrids_run_their_own_inner_methods():
    accepted, temperatures = zip(
        *watch(
            "gsa",
            lambda s: (s.inner.thermostat.state.accepted, s.inner.thermostat.state.temperature),
            3000,
            every=300,
        ),
        strict=True,
    )
    assert len(set(temperatures[1:])) == 1 and temperatures[-1] > 0 and accepted[-1] > accepted[0]
    assert watch("gts", lambda state: state.inner.memory.clock.moves, 1200, every=1200)[-1] > 90


def test_a_relay_starts_from_the_guess_and_ends_at_a_local_optimum():
    class Guessed(hyopt.Function):
        def guess(self):
            return np.ones(12, int)

    calls = []
    problem = Guessed(lambda x: calls.append(x) or rugged(x), hyopt.Bits(12))
    first = {"name": "sa", "heuristic_start": True, "schedule": {"name": "constant", "beta": 0}}
    result = hyopt.solve(
        problem, "relay", first=first, second={"name": "ls", "restart": "none"}, handover=0.05, steps=200
    )
    assert calls[0].all() and result.stop_reason == "finished" and is_local_optimum(result.solution)


def test_umda_solves_jump_where_hill_climbing_stops_short():
    for seed in range(5):
        assert (
            hyopt.solve(hyopt.Jump(32, 3), "umda", evaluations=8000, target=32, seed=seed).stop_reason
            == "target"
        )
    assert hyopt.maximize(hyopt.Jump(32, 3).evaluate, hyopt.Bits(32), "ls", restart="none").value == 28


@pytest.mark.parametrize(
    "factors", [None, np.arange(40).reshape(10, 4).tolist(), [[k, k + 1, k + 2, k + 3] for k in range(37)]]
)
def test_fda_solves_the_traps_that_umda_cannot(factors):
    settings = {"batch": True, "population": 2000, "steps": 40_000, "target": 40}
    assert hyopt.maximize(traps, hyopt.Bits(40), "fda", factors=factors, **settings).value == 40
    assert hyopt.maximize(traps, hyopt.Bits(40), "umda", **settings).value < 40


def test_beda_stays_boltzmann():
    run = RunLoop(hyopt.Function(rugged, hyopt.Bits(7)), build("algo", "beda"))
    evaluator, state = run._evaluator, run._state
    for _ in range(6):
        run.algorithm.advance(state, evaluator)
        weights = np.exp(state.beta * (TABLE[:128] - 1))
        assert state.chances == pytest.approx(weights / weights.sum())
    assert state.beta > 10
    assert run.execute().value == TABLE[:128].max()


def test_beda_climbs_on_a_large_space():
    assert hyopt.maximize(traps, hyopt.Bits(24), "beda", batch=True, steps=30_000, target=24).value == 24


def test_differential_evolution_follows_a_curved_valley():
    def rosenbrock(x):
        return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)

    assert hyopt.minimize(rosenbrock, hyopt.Reals([-5] * 4, 5), "de").value < 1e-8


def test_random_search_is_uniform():
    assert calls_of("random", np.sum, 8, steps=2000).mean(axis=0) == pytest.approx([0.5] * 8, abs=0.04)


@pytest.mark.parametrize(
    "space", [hyopt.Bits(8), hyopt.Permutations(5), hyopt.Integers([-1, 3, 0], [2, 3, 6])]
)
def test_exhaustive_scores_every_solution_once(space):
    calls = []
    result = hyopt.minimize(
        lambda x: calls.append(tuple(x)) or np.sin(x @ np.arange(len(x))), space, "exhaustive"
    )
    assert len(calls) == len(set(calls)) == space.size() and result.stop_reason == "finished"
    assert [entry.value for entry in result.top] == sorted(np.sin(np.array(calls) @ np.arange(space.length)))[
        :20
    ]


def test_the_truth_ignores_the_seed():
    one, other = (
        hyopt.maximize(
            lambda x, rng: rng.normal() * x.sum(),
            hyopt.Bits(3),
            "exhaustive",
            noisy=True,
            replicates=9,
            seed=seed,
        )
        for seed in (1, 2)
    )
    assert np.array_equal(one.ranking_values, other.ranking_values) and one.value == other.value


def test_exhaustive_is_refused_when_it_cannot_finish(monkeypatch):
    with pytest.raises(hyopt.InputError, match=r"10\^25 evaluations: about 10\^12 years"):
        hyopt.maximize(pytest.fail, hyopt.Bits(83), "exhaustive")
    with pytest.raises(hyopt.InputError, match="needs 256 evaluations"):
        hyopt.maximize(pytest.fail, hyopt.Bits(8), "exhaustive", evaluations=100)
    calls = []
    monkeypatch.setattr("hyopt.core.run.clock.wall", lambda: len(calls))
    with pytest.raises(hyopt.InputError, match="would take about 12 days"):
        hyopt.maximize(lambda x: calls.append(x) or 0, hyopt.Bits(20), "exhaustive")


@pytest.mark.parametrize("name", ["chains", "independent"])
def test_chains_meet_at_their_best_and_independent_searches_do_not(name):
    algo = {"name": name, "epochs": 2, "member": {"name": "sa", "schedule": {"name": "constant", "beta": 0}}}
    states = watch(
        algo,
        lambda state: (state.epoch, {chain.walker.x.tobytes() for chain in state.members}),
        160,
        np.sum,
        40,
    )
    assert len(next(solutions for epoch, solutions in states if epoch)) == (1 if name == "chains" else 4)


def test_switching_hands_the_cooling_to_one_chain():
    states = watch(
        "switching",
        lambda state: (state.switched, state.single.thermostat.state.level),
        40_000,
        np.sum,
        40,
        every=400,
    )
    assert not states[0][0] and states[-1] == (True, 99)


@pytest.mark.parametrize(("migration", "islands"), [("best", [1, 1, 1, 1]), ("random", [0, 1, 0, 0])])
def test_migrants_carry_a_seeded_needle_to_other_islands(migration, islands):
    algo = {
        "name": "islands",
        "epochs": 2,
        "migration": migration,
        "migrants": 4,
        "member": {"name": "ga", "population": 4},
    }
    algo["member"]["rates"] = {"name": "fixed", "crossover": 0}
    holders = watch(
        algo, lambda state: [island.values.max() for island in state.members], 160, np.all, 40, start=[1] * 40
    )
    assert (holders[0], holders[-1]) == ([1, 0, 0, 0], islands)
