from functools import partial

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import hyopt
from hyopt.catalog import build


def generated(kind, n=30):
    return build("problem", kind, n=n).load()


@pytest.mark.parametrize("kind", ["tsp", "qap", "flowshop", "maxcut"])
@pytest.mark.parametrize("algo", ["auto", {"name": "ils", "patience": 0.2}, "gls"])
def test_a_seed_has_one_result_however_the_run_is_cut(kind, algo, tmp_path):
    search, path = partial(hyopt.solve, generated(kind), algo, evaluations=150_001), tmp_path / "state.npz"
    whole = search(threads=1)
    search(checkpoint=path, callback=lambda status: status.evaluations > 70_000, callback_every=997)
    resumed = search(resume=path, threads=2)
    assert resumed.ranking.tolist() == whole.ranking.tolist()
    assert resumed.curve.evaluations.tolist() == whole.curve.evaluations.tolist()
    assert resumed.evaluations == whole.evaluations == 150_001


def test_a_budget_that_ends_in_the_first_climb_keeps_its_gains():
    result = hyopt.solve(generated("tsp", 2000), "ils", evaluations=5000)
    assert result.value < 0.95 * result.curve.values[0] and result.evaluations == 5000


def test_a_grid_is_toured_by_unit_steps():
    points = np.random.default_rng(0).permutation(np.argwhere(np.ones((30, 30))))
    assert hyopt.solve(hyopt.Tsp(points), evaluations=5_000_000, target=900.1).value == pytest.approx(900)


def test_clusters_in_a_matrix_or_in_space_are_joined_as_they_are_on_a_map():
    rng = np.random.default_rng(0)
    points = np.repeat(rng.uniform(0, 1000, (12, 2)), 20, axis=0) + rng.random((240, 2))
    problems = (
        hyopt.Tsp(points),
        hyopt.Tsp(distances=cdist(points, points)),
        hyopt.Tsp(np.c_[np.zeros(240), points]),
    )
    on_map, *others = (hyopt.solve(problem, evaluations=2_000_000).value for problem in problems)
    assert others == pytest.approx([on_map] * 2, rel=1e-3)


def test_a_one_way_tour_is_not_misled_by_a_toll_at_each_city():
    rng = np.random.default_rng(0)
    plain, tolls = (
        rng.integers(1, 1000, (60, 60)) + 10**6 * np.eye(60, dtype=int),
        rng.integers(10**5, size=60),
    )
    value = hyopt.solve(hyopt.Tsp(distances=plain + tolls), evaluations=1_000_000).value
    assert value - tolls.sum() < 1.06 * plain[linear_sum_assignment(plain)].sum()


def test_chains_of_flips_order_a_whole_torus():
    nodes = np.arange(900).reshape(30, 30)
    edges = np.vstack([np.c_[nodes.ravel(), np.roll(nodes, 1, axis).ravel()] for axis in (0, 1)])
    assert hyopt.solve(hyopt.MaxCut(edges), evaluations=5_000_000, target=1800).value == 1800


def test_huge_lengths_leave_no_error_behind():
    rng = np.random.default_rng(0)
    closed = np.triu(rng.random((40, 40)) < 0.4, 1)
    points = rng.random((40, 2))
    result = hyopt.solve(
        hyopt.Tsp(distances=cdist(points, points) + 1e18 * (closed | closed.T)), "ils", evaluations=100_000
    )
    assert result.value < 8 and result.curve.values[-1] == pytest.approx(result.value, rel=1e-9)


def test_a_qubo_is_also_minimised():
    matrix = np.random.default_rng(0).integers(-9, 10, (40, 40))
    lowest = hyopt.solve(hyopt.Qubo(matrix, maximize=False), "ils", evaluations=100_000).value
    assert lowest == -hyopt.solve(hyopt.Qubo(-matrix), "sa", evaluations=300_000).value


def test_the_hybrids_use_a_local_optimizer_where_there_is_one():
    for problem, name in [(generated("qap"), "ils"), (hyopt.Jump(10), "ls")]:
        assert build("algo", "gls").resolved(problem).improver.name == name
        assert build("algo", "relay").resolved(problem).second.name == name
        assert build("algo", "ils").resolved(problem).name == name


def test_a_subclass_with_its_own_landscape_inherits_no_optimizer():
    class Changed(hyopt.FlowShop):
        def landscape(self):
            return super().landscape()._replace(times=np.ones((5, 2)))

    assert build("algo", "auto").resolved(Changed(np.ones((2, 5)))).name == "ls"


def test_another_neighborhood_asks_for_plain_moves():
    algorithm = build("algo", "auto").resolved(generated("tsp"), {"neighborhood": "two_opt"})
    assert (algorithm.name, algorithm.neighborhood.name) == ("ls", "two_opt")


def test_a_tour_is_not_listed_again_in_its_mirror_image():
    tours = hyopt.solve(generated("tsp", 300), evaluations=300_000).ranking[:-1]  # The last is the start.
    assert len(tours) > 2 and np.all(tours[:, 0] == 0) and np.all(tours[:, 1] < tours[:, -1])
