import numpy as np
import pytest

import hyopt
from benchmarks.generated_classic import qubo_two_scales
from hyopt.catalog import build
from hyopt.core.budget import Steps
from hyopt.core.options import Hooks, RunOptions
from hyopt.core.run.loop import RunLoop

WEIGHTS = np.array([1.0, -0.5, 2.0])


def trace(problem, read, steps, every=1, **settings):
    """Read the annealer's state every so many steps."""
    seen = []
    hooks = Hooks(callback=lambda _: seen.append(read(run._state)), callback_every=every)
    run = RunLoop(problem, build("algo", "sa", **settings), Steps(limit=steps), RunOptions(), hooks)
    run.execute()
    return np.array(seen)


def linear(weights=WEIGHTS):
    return hyopt.Function(lambda x: x @ weights, hyopt.Bits(len(weights)))


def temperature(state):
    return state.thermostat.state.temperature


def constant(temperature):
    return {"name": "constant", "temperature": temperature}


@pytest.mark.parametrize("problem", [linear(), hyopt.Qubo(np.diag(WEIGHTS))], ids=["whole", "inline"])
@pytest.mark.parametrize("proposal", ["random", "cyclic"])
def test_a_fixed_temperature_gives_the_boltzmann_distribution(problem, proposal):
    states = trace(
        problem, lambda s: int(s.walker.x @ [1, 2, 4]), 50_000, 10, schedule=constant(1.5), proposal=proposal
    )
    weights = np.exp(hyopt.Bits(3).at(np.arange(8)) @ WEIGHTS / 1.5)
    assert np.bincount(states) / len(states) == pytest.approx(weights / weights.sum(), abs=0.02)


@pytest.mark.parametrize(
    ("acceptance", "chance"), [("linear", 0.4), ("table", np.exp(-0.75)), ("independent", 0.02)]
)
def test_other_rules_accept_a_loss_at_their_own_rate(acceptance, chance):
    bits = trace(linear([0.6]), lambda s: s.walker.x[0], 4000, schedule=constant(1), acceptance=acceptance)
    assert np.mean(bits[1:][bits[:-1] == 1] == 0) == pytest.approx(chance, abs=3.5 * np.sqrt(chance / 3000))


def test_rejection_free_always_moves_and_weighs_by_acceptance():
    states = trace(
        linear([1, 2]),
        lambda s: s.walker.x @ [1, 2],
        8000,
        2,
        schedule=constant(1),
        proposal="rejection_free",
    )
    assert np.all(np.diff(states) != 0)
    assert np.mean(states[1:][states[:-1] == 3] == 2) == pytest.approx(1 / (1 + np.exp(-1)), abs=0.04)


@pytest.mark.parametrize(("proposal", "mean"), [("best_of", 7.97), ("simultaneous", 5.5), ("best", 10)])
def test_sampled_proposals_take_the_best_or_the_first_accepted(proposal, mean):
    moves = []
    for seed in range(150):
        run = RunLoop(
            linear(np.arange(1, 11)),
            build(
                "algo",
                "sa",
                schedule=constant(0),
                proposal={"name": proposal} | ({} if proposal == "best" else {"size": 3}),
            ),
            Steps(limit=10 if proposal == "best" else 3),
            RunOptions(seed=seed),
            Hooks(start=[0] * 10),
        )
        run.execute()
        moves.append(run._state.walker.cursor.value)
    assert np.mean(moves) == pytest.approx(mean, abs=0.6)


def test_guided_proposals_favour_bits_that_are_worth_their_cost():
    def share_on(proposal):
        return trace(
            linear([1, -1] * 4),
            lambda s: s.walker.x[::2].mean(),
            3000,
            5,
            schedule=constant(np.inf),
            proposal=proposal,
        ).mean()

    assert share_on("random") == pytest.approx(0.5, abs=0.05)
    assert share_on("guided") > 0.8


@pytest.mark.parametrize(
    ("level_length", "steps"), [("fixed", [100] * 3), ({"name": "arithmetic", "growth": 3}, [50, 100, 150])]
)
def test_the_schedule_fills_the_budget(level_length, steps):
    schedule = {"name": "geometric", "start": 4, "end": 1, "levels": 3}
    temperatures = trace(linear(), temperature, 300, schedule=schedule, level_length=level_length)
    assert [np.sum(temperatures == t) for t in (4, 2, 1)] == pytest.approx(steps, abs=1)


def test_a_level_can_end_after_so_many_acceptances():
    schedule = {"name": "straight", "start": 3e9, "end": 1e9, "levels": 3}
    temperatures = trace(
        linear(), temperature, 300, schedule=schedule, level_length={"name": "acceptances", "count": 7}
    )
    assert [np.sum(temperatures == t) for t in (3e9, 2e9, 1e9)] == [7, 7, 286]


def test_a_chain_that_freezes_goes_on_to_its_next_cooling():
    ones = []
    schedule = {"name": "geometric", "start": 20, "end": 1e-6}
    settings = {"schedule": schedule, "coolings": 3, "evaluations": 30_000, "on_stall": "stop"}
    hyopt.maximize(lambda x: ones.append(x.sum()) or x.sum(), hyopt.Bits(60), "sa", **settings)
    is_cold = [count >= 58 for count in ones if count >= 58 or count <= 35]
    assert np.count_nonzero(np.diff(is_cold)) == 5


def test_coolings_repeat_the_schedule():
    schedule = {"name": "straight", "start": 2, "end": 1, "levels": 2}
    assert trace(linear(), temperature, 400, schedule=schedule, coolings=2)[50::100].tolist() == [2, 1, 2, 1]


def test_dowsland_settles_at_its_acceptance_rate():
    schedule = {"name": "dowsland", "start": 5, "ratio": 4, "rate": 0.05}
    accepted = trace(
        linear(np.ones(10)), lambda s: s.thermostat.state.accepted, 40_000, 10_000, schedule=schedule
    )
    assert (accepted[-1] - accepted[0]) / 30_000 == pytest.approx(1 / 5, rel=0.03)


def test_temperatures_follow_the_scale_of_the_objective():
    weights = np.random.default_rng(0).normal(size=20)
    small, large = (
        trace(linear(weights * scale), temperature, 20_000, 1000) for scale in (2.0**-20, 2.0**20)
    )
    assert large == pytest.approx(small * 2.0**40)
    assert np.all(np.diff(small[1:]) < 0)


def test_a_time_budget_is_cooled_to_the_end():
    problem = build("problem", "maxcut", n=100).load()
    run = RunLoop(problem, build("algo", "sa"), build("budget", "cpu", limit=0.3), RunOptions(threads=1))
    run.execute()
    assert run._state.thermostat.state.level >= 90


@pytest.mark.filterwarnings("error")
def test_extreme_temperatures_are_safe():
    assert hyopt.maximize(lambda x: 3, hyopt.Bits(9), "sa", steps=500).value == 3
    for cold in (0, 1e-300):
        values = trace(linear([1e6, -1e6] * 5), lambda s: s.walker.cursor.value, 300, schedule=constant(cold))
        assert np.all(np.diff(values) >= 0) and values[-1] == 5e6


def two_scales():
    return qubo_two_scales(np.random.default_rng([0, 100]), 100)


def test_annealing_decides_the_largest_losses_too():
    problem = two_scales()
    best = hyopt.solve(problem, "ls", evaluations=300_000).value
    values = [hyopt.solve(problem, "sa", evaluations=300_000, seed=seed).value for seed in range(5)]
    assert min(values) > 0.99 * best


def test_precooling_leaves_out_the_scales_that_have_no_losses():
    weights = np.tile([1.0, 2.0, 3.0, 1e18], 5)
    problem = hyopt.Function(lambda x: -x @ weights, hyopt.Bits(20))
    temperatures = trace(problem, temperature, 20_000, 100)
    assert 0.1 < np.mean(temperatures > 1e16) < 0.4
    assert not np.any((temperatures > 3) & (temperatures < 1e16))


def test_a_given_first_temperature_is_never_exceeded():
    schedule = {"name": "geometric", "start": 50}
    assert trace(two_scales(), temperature, 50_000, 250, schedule=schedule).max() == 50
