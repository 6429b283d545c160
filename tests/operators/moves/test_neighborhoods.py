import itertools
import math
from collections import Counter

import numpy as np
import pytest

import hyopt

GREEDY = {"name": "constant", "temperature": 0}


def proposals(space, start, neighborhood, steps=4000, **settings):
    """What annealing proposes from a start that is better than all else."""
    seen = []

    def peak(x):
        seen.append(tuple(x))
        return float(np.array_equal(x, start))

    hyopt.maximize(
        peak,
        space,
        "sa",
        start=start,
        steps=steps,
        store=False,
        schedule=GREEDY,
        neighborhood=neighborhood,
        **settings,
    )
    return seen[1:]


def test_hamming_is_uniform_over_all_strings_within_reach():
    counts = Counter(proposals(hyopt.Bits(5), [0] * 5, {"name": "hamming", "size": 3}, 20_000))
    assert set(counts) == {x for x in itertools.product([0, 1], repeat=5) if 1 <= sum(x) <= 3}
    assert list(counts.values()) == pytest.approx([800] * 25, rel=0.13)


@pytest.mark.parametrize(
    ("name", "outcomes"),
    [
        ("swap", {"1023", "2103", "3120", "0213", "0321", "0132"}),
        ("two_opt", {"1023", "2103", "3210", "0213", "0321", "0132"}),
        ("shift", {"1023", "1203", "1230", "0213", "0231", "0132", "2013", "3012", "0312"}),
    ],
)
def test_permutation_neighborhoods_hold_exactly_their_moves(name, outcomes):
    assert {"".join(map(str, x)) for x in proposals(hyopt.Permutations(4), range(4), name, 300)} == outcomes


def test_cyclic_proposals_make_all_flips_and_then_all_swaps():
    seen = proposals(hyopt.Bits(4), [1, 1, 0, 0], "flip_swap", 12, proposal="cyclic")
    assert seen[:4] == [(0, 1, 0, 0), (1, 0, 0, 0), (1, 1, 1, 0), (1, 1, 0, 1)]
    assert sorted(seen[4:]) == [(0, 1, 0, 1), (0, 1, 1, 0), (1, 0, 0, 1), (1, 0, 1, 0)]


def test_steps_out_of_bounds_cost_a_step_but_no_evaluation():
    counts = Counter(proposals(hyopt.Integers([1], [9]), [2], {"name": "steps", "size": 3}, 6000))
    assert dict(counts) == pytest.approx({(1,): 1000, (3,): 1000, (4,): 1000, (5,): 1000}, rel=0.1)


def test_strides_come_on_every_scale():
    steps = np.abs(proposals(hyopt.Reals([-1], [1]), [0], "strides"))
    assert np.histogram(steps, np.geomspace(1e-5, 1, 6))[0].min() > 400


def test_a_shrinking_neighborhood_ends_with_single_flips():
    sizes = np.sum(proposals(hyopt.Bits(12), [0] * 12, "shrinking"), axis=1)
    assert np.mean(sizes[:900] == 4) == pytest.approx(
        495 / sum(math.comb(12, d) for d in (1, 2, 3, 4)), abs=0.05
    )
    assert set(sizes[-900:]) == {1}


def test_a_mixture_moves_from_one_member_to_the_other():
    mixture = {"name": "mixture", "members": ["flip", "swap"], "start": [1, 0], "end": [0, 1]}
    ones = np.sum(proposals(hyopt.Bits(9), [1, 1, 1, 1, 0, 0, 0, 0, 0], mixture), axis=1)
    assert set(ones[:200]) == {3, 5} and set(ones[-100:]) == {4}
