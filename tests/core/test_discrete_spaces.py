from itertools import combinations, product

import numpy as np
import pytest

import hyopt
from hyopt.catalog import build
from hyopt.core.grid import label_move, subset_move
from hyopt.core.moves import NONE, edit
from hyopt.operators.genetic.context import Context


@pytest.mark.parametrize(("n", "k"), [(7, 3), (7, 5), (5, 0), (4, 4), (1, 1), (70, 68)])
def test_the_listing_of_subsets_has_each_once(n, k):
    space = hyopt.Subsets(n, k)
    listed = sorted(tuple(np.flatnonzero(row)) for row in space.at(np.arange(space.size())))
    assert listed == list(combinations(range(n), k))
    assert 10 ** space.log_size() == pytest.approx(len(listed))


def test_subsets_are_drawn_uniformly():
    counts = np.unique(
        hyopt.Subsets(5, 2).sample(np.random.default_rng(0), 10_000), axis=0, return_counts=True
    )[1]
    assert len(counts) == 10 and np.all(np.abs(counts - 1000) < 120)


@pytest.mark.parametrize(
    ("space", "name", "move_at", "changes"),
    [
        (hyopt.Subsets(9, 3), "swap", subset_move, 2),
        (hyopt.Subsets(9, 7), "swap", subset_move, 2),
        (hyopt.Categories(4, 5), "relabel", label_move, 1),
    ],
)
def test_the_neighborhood_has_each_nearest_solution_once(space, name, move_at, changes):
    grid = build("neighborhood", name).columns(hyopt.Function(np.sum, space)).grid(space)
    x, reached = space.sample(np.random.default_rng(0), 1)[0], []
    for position, column in product(range(space.length), range(len(grid.kinds))):
        if (move := move_at(grid, x, position, column)).kind != NONE:
            edit(y := x.copy(), move)
            reached.append(y.tolist())
    everything = space.at(np.arange(space.size()))
    assert sorted(reached) == sorted(everything[(everything != x).sum(axis=1) == changes].tolist())


def test_dealing_keeps_the_shared_items_and_loses_none():
    space, rng = hyopt.Subsets(30, 8), np.random.default_rng(0)
    mothers, fathers = space.sample(rng, 50), space.sample(rng, 50)
    one, other = build("crossover", "deal")(mothers, fathers, Context(rng, space, 0))
    assert space.contains(one).all() and np.array_equal(one + other, mothers + fathers)
    assert (one != mothers).any(axis=1).mean() > 0.9


@pytest.mark.parametrize("algo", ["auto", "sa", "ls", "vns", "tabu", "ga"])
def test_methods_find_what_enumeration_finds(algo):
    table = np.random.default_rng(1).random((20, 20))
    for problem in (
        hyopt.Function(lambda x: table[x == 1].max(axis=0).sum(), hyopt.Subsets(20, 4)),
        hyopt.Function(
            lambda x: table[x[1:], x[:-1]].sum() + table[range(5), x].sum(), hyopt.Categories(5, 5)
        ),
    ):
        best = problem.values(problem.space.at(np.arange(problem.space.size()))).max()
        assert hyopt.solve(problem, algo, evaluations=1500).value == best


@pytest.mark.parametrize("algo", ["auto", "sa", "tabu", "ga", "exhaustive"])
@pytest.mark.parametrize(
    "space", [hyopt.Subsets(4, 0), hyopt.Subsets(4, 4), hyopt.Categories(3, 1)], ids=repr
)
def test_a_space_of_one_solution_costs_one_call(algo, space):
    assert hyopt.maximize(np.sum, space, algo).evaluations == 1


def test_swaps_of_a_subset_are_scored_by_their_deltas():
    class Weight:
        calls = 0

        def __call__(self, x):
            self.calls += 1
            return x @ np.arange(40)

        def swap_delta(self, x, i, j):
            return (x[i] - x[j]) * (j - i)

    assert hyopt.maximize(weight := Weight(), hyopt.Subsets(40, 3), evaluations=3000).value == 39 + 38 + 37
    assert weight.calls < 100


def test_a_run_is_not_resumed_with_another_size_of_subset(tmp_path):
    hyopt.maximize(np.argmax, hyopt.Subsets(20, 3), evaluations=30, checkpoint=tmp_path / "run.npz")
    with pytest.raises(hyopt.InputError):
        hyopt.maximize(np.argmax, hyopt.Subsets(20, 4), resume=tmp_path / "run.npz")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: hyopt.Subsets(5, 6), "has 0 to 5 of them"),
        (lambda: hyopt.Subsets(5, 2.5), "not 2.5"),
        (lambda: hyopt.Categories(5, 0), "labels"),
        (lambda: hyopt.Categories(0, 3), "entries"),
        (lambda: hyopt.maximize(np.sum, hyopt.Subsets(3, 1), start=[1, 1, 0]), r"not in Subsets\(3, 1\)"),
        (lambda: hyopt.maximize(np.sum, hyopt.Subsets(3, 1), "ga", mutation="flip"), "These do: .*swap"),
        (
            build("problem", "function", objective="numpy:sum", space="subsets", n=5).load,
            "needs problem.n and",
        ),
        (build("problem", "function", objective="numpy:sum", n=5, k=2).load, "problem.k goes with"),
    ],
)
def test_bad_input_is_explained(make, message):
    with pytest.raises(hyopt.InputError, match=message):
        make()
