import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyopt
from hyopt.catalog import build, choices
from hyopt.operators.genetic.context import Context

A, B = np.array([[1, 5, 2, 4, 3, 6]]) - 1, np.array([[2, 5, 3, 6, 4, 1]]) - 1


def exchanged(name, mothers, fathers, progress=0.0, **settings):
    """Where the first child differs from its mother."""
    context = Context(np.random.default_rng(0), hyopt.Bits(mothers.shape[1]), progress)
    first, second = build("crossover", name, **settings)(mothers, fathers, context)
    assert np.array_equal(first + second, mothers + fathers)
    return first != mothers


def opposites(length, pairs=2000):
    return np.zeros((pairs, length), np.int8), np.ones((pairs, length), np.int8)


@pytest.mark.parametrize(("name", "cuts"), [("one_point", 1), ("two_point", 2), ("k_point", 3)])
def test_point_crossovers_use_every_set_of_distinct_cuts(name, cuts):
    masks = exchanged(name, *opposites(7))
    assert not masks[:, 0].any()
    seen = {tuple(np.flatnonzero(np.diff(mask))) for mask in masks}
    assert seen == set(itertools.combinations(range(6), cuts))


def test_string_of_change_cuts_only_where_both_children_are_new():
    mothers, fathers = np.zeros((300, 8), np.int8), np.tile(np.int8([0, 0, 0, 0, 1, 1, 0, 1]), (300, 1))
    context = Context(np.random.default_rng(0), hyopt.Bits(8), 0)
    masks = build("crossover", "string_of_change").mask(mothers, fathers, context)
    assert set(masks.argmax(axis=1)) == {5, 6, 7}
    fathers[:, 5:] = 0
    assert not exchanged("string_of_change", mothers, fathers).any()


def test_uniform_exchanges_each_gene_independently():
    counts = exchanged("uniform", *opposites(20)).sum(axis=1)
    assert (counts.mean(), counts.var()) == pytest.approx((10, 5), rel=0.1)


@given(st.lists(st.booleans(), min_size=1, max_size=70))
def test_hux_exchanges_exactly_half_of_the_differences_rounded_up(differences):
    fathers = np.tile(np.int8(differences), (5, 1))
    assert set(exchanged("hux", np.zeros_like(fathers), fathers).sum(axis=1)) == {(sum(differences) + 1) // 2}


def test_hux_picks_every_half_equally_often():
    _, counts = np.unique(exchanged("hux", *opposites(5, 10_000)), axis=0, return_counts=True)
    assert counts == pytest.approx([1000] * 10, rel=0.12)


@pytest.mark.parametrize(("progress", "switching"), [(0, 0.5), (1, np.exp(-2))])
def test_thermodynamic_switches_less_as_it_cools(progress, switching):
    masks = exchanged("thermodynamic", *opposites(30), progress, start=50, end=0.5)
    assert np.diff(masks).mean() == pytest.approx(switching, rel=0.05)
    assert masks[:, 0].mean() == pytest.approx(0.5, abs=0.04)


def test_blend_reaches_beyond_the_parents():
    context = Context(np.random.default_rng(0), hyopt.Reals([-9], [9]), 0)
    first, second = build("crossover", "blend")(np.zeros((999, 1)), np.full((999, 1), 2.0), context)
    assert (first.min(), first.max()) == pytest.approx((-1, 3), abs=0.03)
    assert first + second == pytest.approx(2)


@pytest.mark.parametrize(
    ("name", "other", "mask", "children"),
    [
        ("pmx", B, "011100", ["153624", "352461"]),
        ("pmx", np.array([[3, 4, 6, 1, 2, 5]]) - 1, "011100", ["546132", "352461"]),
        ("c1", B, "110000", ["152364", "251436"]),
        ("uniform_order", B, "101100", ["152436", "213654"]),
        ("uniform_order", B, "010011", ["254136", "253641"]),
    ],
)
def test_order_crossovers_give_the_worked_examples(name, other, mask, children):
    child, mask = build("crossover", name).child, np.array([[bit == "1" for bit in mask]])
    made = [child(A, other, mask)[0] + 1, child(other, A, mask)[0] + 1]
    assert ["".join(map(str, row)) for row in made] == children


@pytest.mark.parametrize(("name", "masks"), [("c1", 3), ("pmx", 6), ("uniform_order", 16)])
def test_order_crossovers_give_permutations_at_every_cut(name, masks):
    crossover, space = build("crossover", name), hyopt.Permutations(4)
    assert len(np.unique(crossover.mask(500, 4, np.random.default_rng(0)), axis=0)) == masks
    parents = np.tile([0, 1, 2, 3], (500, 1)), np.tile([2, 0, 3, 1], (500, 1))
    children = crossover(*parents, Context(np.random.default_rng(0), space, 0))
    assert space.contains(np.concatenate(children)).all()


def test_a_crossover_for_another_space_is_refused_with_those_that_fit():
    with pytest.raises(
        hyopt.InputError, match=r"crossover=hux does not work on permutations.*c1, pmx, uniform_order"
    ):
        hyopt.maximize(np.sum, hyopt.Permutations(4), "ga", crossover="hux")


@pytest.mark.parametrize("length", [1, 2])
@pytest.mark.parametrize("name", choices("crossover"))
def test_the_shortest_solutions_can_be_crossed(name, length):
    spaces = {"bits": hyopt.Bits(length), "permutations": hyopt.Permutations(length)}
    spaces["subsets"] = hyopt.Subsets(length + 1, 1)
    space = spaces.get(choices("crossover")[name].spaces[0], hyopt.Integers([0] * length, 1))
    result = hyopt.maximize(lambda x: x[0], space, "ga", crossover=name, steps=200)
    assert result.value == space.high[0]
