import numpy as np
import pytest

import hyopt
from hyopt.algorithms.population.linkage import linkage_tree

BLOCKS = np.random.default_rng(0).permutation(24).reshape(-1, 4)


@pytest.mark.parametrize(
    "space",
    [hyopt.Bits(24), hyopt.Categories(24, 5), hyopt.Integers([0] * 24, [99] * 24)],
    ids=lambda s: s.kind,
)
def test_the_tree_finds_the_entries_that_vary_together(space):
    rng = np.random.default_rng(1)
    members, noise = space.sample(rng, 200), space.sample(rng, 200)
    members[:, BLOCKS] = space.high[0] - members[:, BLOCKS[:, :1]]
    members = np.where(rng.random(members.shape) < 0.1, noise, members)
    positions, clusters = linkage_tree(members, space, rng)
    found = {frozenset(positions[start:end]) for start, end in clusters}
    assert {*map(frozenset, BLOCKS)} <= found and len(found) == 2 * 24 - 2


def test_entries_that_never_vary_or_never_part_are_not_tried_alone():
    members = np.array([[0, 1, 1, 0], [1, 0, 1, 0], [0, 1, 1, 1], [1, 0, 1, 1]], np.int8)
    positions, clusters = linkage_tree(members, hyopt.Bits(4), np.random.default_rng(0))
    assert [sorted(positions[start:end]) for start, end in clusters] == [[3], [0, 1]]


@pytest.mark.parametrize(("space", "size"), [(hyopt.Bits(48), 4), (hyopt.Categories(36, 3), 3)], ids=str)
def test_optimal_mixing_solves_shuffled_traps_where_annealing_does_not(space, size):
    blocks = np.random.default_rng(0).permutation(space.length).reshape(-1, size)

    def traps(x):
        return (x[blocks] == 0).sum() + (size + 1) * (x[blocks] == 1).all(axis=1).sum()

    best = len(blocks) * (size + 1)
    assert hyopt.maximize(traps, space, "gomea", evaluations=30_000, target=best).value == best
    assert hyopt.maximize(traps, space, "sa", evaluations=30_000).value < best


def test_learned_rates_cross_plateaus_in_a_part_of_the_usual_time():
    # With one rate of 1/n, leading ones take 0.86 n² evaluations.
    result = hyopt.maximize(lambda x: x.cumprod().sum(), hyopt.Bits(150), "ea", target=150)
    assert result.value == 150 and result.evaluations < 0.4 * 150**2
