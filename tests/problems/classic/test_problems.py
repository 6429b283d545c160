import csv
import itertools
import re

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyopt
from hyopt.catalog import build
from hyopt.core.moves import FLIP, NONE, REVERSE, SHIFT, SWAP, Move


@numba.njit
def make(landscape, move):
    change = landscape.delta(move)
    landscape.apply(move)
    return change


@numba.njit
def refresh(landscape):
    landscape.refresh()


@numba.njit
def move_at(landscape, grid, position, column):
    return landscape.move_at(grid, position, column, np.uint64(0))


def instance(kind, n, rng):
    """A problem, and its value written plainly."""
    a, b = rng.integers(-9, 99, (2, n, n))
    if kind == "qubo":
        return hyopt.Qubo(a), lambda x: x @ a @ x
    if kind == "maxcut":
        edges = rng.integers(n, size=(n, 2))
        return hyopt.MaxCut(edges, a[0], nodes=n), lambda x: a[0] @ (x[edges[:, 0]] != x[edges[:, 1]])
    if kind == "unitation":
        values = np.append(a[0], 0)
        return hyopt.Unitation(values), lambda x: values[x.sum()]
    if kind == "qap":
        return hyopt.Qap(a, b), lambda x: np.sum(a * b[np.ix_(x, x)])
    if kind == "flowshop":
        return hyopt.FlowShop(abs(a[:3])), lambda x: makespan(abs(a[:3])[:, x])
    if kind == "tsp":
        return hyopt.Tsp(a[:, :2]), lambda x: np.linalg.norm(a[x, :2] - a[np.roll(x, 1), :2], axis=1).sum()
    return hyopt.Tsp(distances=a), lambda x: a[np.roll(x, 1), x].sum()


def makespan(times):
    done = np.zeros(np.add(times.shape, 1))
    for machine, job in np.ndindex(times.shape):
        done[machine + 1, job + 1] = max(done[machine, job + 1], done[machine + 1, job]) + times[machine, job]
    return done[-1, -1]


def any_move(space, rng):
    if space.kind == "bits":
        return Move(FLIP, int(rng.integers(space.length)), 0, 0, 0.0)
    i, j, k = sorted(rng.choice(space.length + 1, 3, replace=False).tolist())
    return Move(int(rng.choice([SWAP, REVERSE, SHIFT])), i, j, k, float(rng.integers(3)))


@pytest.mark.parametrize("kind", ["qubo", "maxcut", "qap", "flowshop", "tsp", "atsp", "unitation"])
@given(st.integers(3, 12), st.integers(0, 2**32))
def test_summed_deltas_equal_a_full_evaluation(kind, n, seed):
    rng = np.random.default_rng(seed)
    problem, plain = instance(kind, n, rng)
    landscape = problem.landscape()
    landscape.x[:] = problem.space.sample(rng, 1)[0]
    refresh(landscape)
    value = problem.evaluate(landscape.x)
    grid = build("neighborhood", "near").columns(problem).grid(problem.space) if problem.suggestions else None
    for turn in range(30):
        move = any_move(problem.space, rng)
        if grid and turn % 2:
            move = move_at(landscape, grid, rng.integers(n), rng.integers(problem.suggestions))
        value += make(landscape, move) if move.kind != NONE else 0
        assert value == pytest.approx(plain(landscape.x.astype(int))) == problem.evaluate(landscape.x)


@pytest.mark.parametrize("kind", ["qubo", "maxcut", "qap", "flowshop", "tsp", "atsp"])
def test_the_default_search_finds_the_enumerated_optimum(kind):
    problem, plain = instance(kind, 7, np.random.default_rng(0))
    every = itertools.product([0, 1], repeat=7) if problem.maximize else itertools.permutations(range(7))
    values = [plain(np.array(x)) for x in every]
    assert hyopt.solve(problem, evaluations=200_000).value == pytest.approx(
        (max if problem.maximize else min)(values)
    )


@pytest.mark.parametrize("kind", ["qubo", "qap", "flowshop", "tsp", "atsp"])
@pytest.mark.parametrize("n", [3, 4, 5, 9, 33, 70])
def test_the_changes_of_a_local_optimizer_add_up_to_the_value(kind, n):
    problem, plain = instance(kind, n, np.random.default_rng(n))
    result = hyopt.solve(problem, {"name": "ils", "accepted": 0.6, "patience": 3}, evaluations=60_000)
    assert result.settings["algo"]["name"] == "ils" and result.evaluations == 60_000
    assert result.curve.values[-1] == pytest.approx(plain(result.solution.astype(int)), rel=1e-12)
    assert problem.space.contains(result.ranking).all()


def test_compound_flips_are_scored_by_deltas_too():
    problem, plain = instance("qubo", 12, np.random.default_rng(0))
    result = hyopt.solve(problem, "sa", neighborhood="hamming", proposal="random", evaluations=5000)
    assert result.curve.values[-1] == plain(result.solution)


def test_jump_has_its_valley():
    assert hyopt.Jump(8, 3).table.tolist() == [0, 1, 2, 3, 4, 3, 2, 1, 8]
    assert hyopt.Jump(8, 3, line=True).evaluate([5]) == 3


@pytest.mark.parametrize(
    ("metric", "point", "distance"),
    [
        ("GEO", (0.5, 0), 93),
        ("CEIL_2D", (1, 1), 2),
        ("EUC_2D", (1.5, 2), 3),
        ("ATT", (10, 0), 4),
        ("MAN_2D", (3, 4), 7),
        ("MAX_3D", (3, 4, 6), 6),
    ],
)
def test_distances_follow_tsplib(metric, point, distance):
    origin = [0] * len(point)
    assert hyopt.Tsp([origin, point, origin], metric=metric).evaluate([0, 1, 2]) == 2 * distance + (
        metric == "GEO"
    )


@pytest.mark.parametrize(
    "points", [np.zeros((9, 2)), np.c_[range(9), range(9)], np.c_[range(9), np.zeros(9)] + 1e9]
)
def test_coincident_and_collinear_cities_are_toured(points):
    assert hyopt.solve(hyopt.Tsp(points), evaluations=20_000).value == pytest.approx(
        2 * np.linalg.norm(np.ptp(points, axis=0))
    )


def best_known(data):
    with (data / "best_known.csv").open() as rows:
        return {row["file"]: float(row["best_known"]) for row in csv.DictReader(rows)}


def test_every_published_tour_has_its_length(data):
    tours = sorted(data.glob("tsplib/*.opt.tour"))
    assert tours
    for path in tours:
        name = f"tsplib/{path.name.split('.')[0]}.tsp"
        cities = [
            int(city) - 1
            for city in re.findall(r"-?\d+", path.read_text().split("TOUR_SECTION")[1])
            if city != "-1"
        ]
        assert build("problem", "tsp", file=data / name).load().evaluate(cities) == best_known(data)[name]


def test_every_published_assignment_has_its_cost(data):
    solutions = sorted(data.glob("qaplib/*.sln"))
    assert solutions
    for path in solutions:
        _, cost, *items = map(int, re.findall(r"\d+", path.read_text()))
        # That file holds the inverse.
        order = np.argsort(items) if path.stem == "kra30a" else np.array(items) - 1
        assert build("problem", "qap", file=path.with_suffix(".dat")).load().evaluate(order) == cost


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("tsp", "tsplib/berlin52.tsp"),
        ("tsp", "tsplib/burma14.tsp"),
        ("tsp", "tsplib/ftv33.atsp"),
        ("qap", "qaplib/nug12.dat"),
        ("qubo", "maxcut/bqp250.txt#1"),
        ("maxcut", "maxcut/G11.txt"),
        ("flowshop", "flowshop/tai20_5.txt#1"),
    ],
)
def test_published_optima_are_approached_and_never_beaten(data, kind, name):
    problem = build("problem", kind, file=data / name.split("#")[0]).load()
    gap = hyopt.solve(problem, evaluations=3_000_000).value / best_known(data)[name] - 1
    assert 0 <= (-gap if problem.maximize else gap) < 0.02


@pytest.mark.parametrize(
    "make_problem",
    [
        lambda: hyopt.Qubo(np.ones((2, 3))),
        lambda: hyopt.Qubo([[np.nan]]),
        lambda: hyopt.MaxCut([[0, -1]]),
        lambda: hyopt.MaxCut([[0, 1]], [1, 2]),
        lambda: hyopt.Tsp(np.ones((5, 5))),
        lambda: hyopt.Tsp(np.ones((2, 2))),
        lambda: hyopt.Qap(np.ones((3, 3)), np.ones((4, 4))),
        lambda: hyopt.FlowShop([[1, -1]]),
        lambda: hyopt.Jump(4, 4),
    ],
)
def test_impossible_arrays_are_refused(make_problem):
    with pytest.raises(hyopt.InputError):
        make_problem()


def test_replaced_values_score_every_batch():
    problem, rows = hyopt.Jump(100), []
    values = problem.values
    problem.values = lambda solutions: rows.append(len(solutions)) or values(solutions)
    assert hyopt.solve(problem, "ga", evaluations=3000, threads=1).evaluations <= sum(rows)
