import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import hyopt
from hyopt.catalog import build, choices
from hyopt.operators.genetic.context import Context
from hyopt.operators.genetic.replacements import SurvivalPool


def context(space=None, progress=0.0):
    return Context(np.random.default_rng(0), space or hyopt.Bits(4), progress)


def shares(selection, values, members=None):
    members = np.zeros((len(values), 4), np.int8) if members is None else np.int8(members)
    chosen = build("selection", selection)(members, np.array(values, float), 60_000, context())
    return np.bincount(chosen, minlength=len(values)) / 60_000


def mutated(name, rows, space, **settings):
    rows = np.array(rows, space.dtype)
    build("mutation", name, **settings)(rows, 1.0, context(space))
    return rows


@pytest.mark.parametrize(
    ("scaling", "values", "fitness"),
    [
        ({"name": "linear", "copies": 1.5}, [2, 3, 3, 4], [1.5, 3, 3, 4.5]),
        ("linear", [1, 9, 10, 10], [0, 9.2308, 10.3846, 10.3846]),
        ("min_max", [-4, 0, 4], [0, 0.5, 1]),
        ({"name": "shift", "offset": 40}, [-3, -30], [37, 10]),
        ("shift", [5, 6, 9], [0, 1, 4]),
        ({"name": "exponential", "beta": 1}, [1000, 999], [1, np.exp(-1)]),
        ("exponential", [1000, 990], [1, np.exp(-2)]),
    ],
)
def test_scalings_follow_their_formulas(scaling, values, fitness):
    assert build("scaling", scaling).fitness(np.array(values, float)) == pytest.approx(fitness, abs=1e-4)


@pytest.mark.parametrize("name", choices("scaling"))
@given(
    st.sampled_from([[-3, -30], [-4, 0, 4], [0, 0, 0]])
    | st.lists(st.floats(-1e9, 1e9) | st.just(-np.inf), min_size=1)
)
@example([0.0, 5e-324])
@example([0.0, 2e-311])
def test_fitness_is_valid_and_never_favours_the_worse(name, values):
    fitness = build("scaling", name).fitness(np.sort(np.array(values, float)))
    assert np.isfinite(fitness).all() and fitness.min() >= 0 and fitness.sum() > 0
    assert np.all(np.diff(fitness) >= 0)


def test_selection_frequencies():
    proportional = {"name": "proportional", "scaling": {"name": "shift", "offset": 0}}
    assert shares(proportional, [1, 2, 7]) == pytest.approx([0.1, 0.2, 0.7], abs=0.006)
    assert shares("rank", [5, -100, 6, 6]) == pytest.approx([0.2, 0.1, 0.35, 0.35], abs=0.006)
    sharing = {"name": "sharing", "scaling": "shift", "radius": 2}
    crowded = [[0, 0, 0, 0], [0, 0, 0, 1], [1, 1, 1, 1]]
    assert shares(sharing, [3, 3, 3], crowded) == pytest.approx(np.array([2, 2, 3]) / 7, abs=0.006)


@pytest.mark.parametrize("size", [2, 3, 4])
def test_a_tournament_gives_the_best_exactly_its_size_in_copies(size):
    chosen = build("selection", "tournament", size=size)(None, np.arange(60.0), 60, context())
    assert np.count_nonzero(chosen == 59) == size
    assert chosen.min() >= size - 1


@pytest.mark.parametrize(
    ("name", "children", "survivors"),
    [
        ("generational", [0, 7, 2, 9], [0, 2, 7, 9]),
        ("elitist", [0, 7], [0, 7, 8, 9]),
        ("family", [0, 7, 2, 9], [5, 7, 9, 9]),
        ("distinct", [0, 7, 2, 9], [5, 7, 8, 9]),
        ("steady_state", [0], [0, 5, 8, 9]),
    ],
)
def test_replacements_keep_the_right_members(name, children, survivors):
    values = np.array([1, 5, 8, 9, *children], float)
    replacement = build("replacement", name)
    assert replacement.children(4) == len(children)
    rows = replacement(SurvivalPool(values[:, None], values, 4, np.array([[0, 1], [2, 3]])), context().rng)
    assert sorted(values[rows]) == survivors


def test_a_generation_gap_replaces_its_share_at_random():
    gap, rng = build("replacement", "gap", share=0.3), context().rng
    rows = np.array([gap(SurvivalPool(None, np.arange(13.0), 10, None), rng) for _ in range(1000)])
    assert np.bincount(rows.ravel()) == pytest.approx([700] * 10 + [1000] * 3, rel=0.08)


def test_bit_flips_hit_each_bit_at_the_rate():
    rates = mutated("flip", np.zeros((5000, 10)), hyopt.Bits(10), rate=0.2).mean(axis=0)
    assert rates == pytest.approx([0.2] * 10, abs=0.02)


def test_a_bit_swap_exchanges_two_unequal_bits():
    start = [1, 0, 1, 1, 0, 0, 1, 0]
    rows = mutated("swap", [start] * 300, hyopt.Bits(8), rate=1)
    assert set(rows.sum(axis=1)) == {4} and set((rows != start).sum(axis=1)) == {2}
    assert [1, 1, 1, 1, 0, 0, 0, 0] in rows.tolist()


@pytest.mark.parametrize(
    ("name", "outcomes"),
    [
        ("exchange", {"1023", "2103", "3120", "0213", "0321", "0132"}),
        ("reversal", {"1023", "2103", "3210", "0213", "0321", "0132"}),
        ("shift", {"1023", "1203", "1230", "0213", "0231", "0132", "2013", "3012", "0312"}),
        ("scramble", 24),
    ],
)
def test_rearrangements_reach_exactly_their_outcomes(name, outcomes):
    seen = {"".join(map(str, row)) for row in mutated(name, [range(4)] * 2000, hyopt.Permutations(4), rate=1)}
    assert outcomes in (seen, len(seen))


def test_steps_come_on_every_scale():
    steps = np.abs(mutated("step", np.zeros((3000, 1)), hyopt.Reals([-1], [1]), rate=1))
    assert np.histogram(steps, [1e-4, 1e-3, 1e-2, 1e-1, 1])[0].min() > 150


def test_adaptive_rates_respond_to_the_population():
    varied, alike = hyopt.Bits(400).sample(context().rng, 20), np.zeros((20, 400), np.int8)
    everyone, one = np.arange(20), np.zeros(20, int)
    diversity, involvement = build("rates", "diversity"), build("rates", "involvement")
    assert diversity(varied, everyone, context()).boost == pytest.approx(1, abs=0.05)
    assert diversity(alike, everyone, context()).boost == 5
    assert involvement(varied, everyone, context()).crossover == 0.5
    assert involvement(varied, one, context()).crossover == pytest.approx(0.975)
    drifting = build("rates", "operator_fitness", start=0.8, end=0.2)
    assert drifting(varied, one, context(progress=0.5)) == pytest.approx((0.5, 1, True))


@pytest.mark.parametrize(("name", "seven", "eight"), [("binary", "0111", "1000"), ("gray", "0100", "1100")])
def test_codings_spell_numbers_as_published(name, seven, eight):
    genes = build("coding", name).encode(np.array([[7], [8]]), hyopt.Integers([0], [15]))
    assert ["".join(map(str, row)) for row in genes] == [seven, eight]


@pytest.mark.parametrize("name", ["binary", "gray"])
def test_codings_reach_every_integer_and_an_even_grid_of_reals(name):
    coding, space = build("coding", name, bits=3), hyopt.Integers([-3, 4], [9, 4])
    solutions = space.at(np.arange(space.size()))
    assert np.array_equal(coding.decode(coding.encode(solutions, space), space), solutions)
    reals = coding.decode(hyopt.Bits(3).at(np.arange(8)), hyopt.Reals([1], [15]))
    assert sorted(reals.ravel()) == pytest.approx(range(1, 16, 2))
