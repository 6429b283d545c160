"""Reported values come from the objective itself, whatever its deltas say."""

from typing import NamedTuple

import numpy as np
import pytest

import hyopt
from hyopt.core.grid import bit_move

WEIGHTS = np.random.default_rng(0).uniform(1, 12, 24)
BEST_EIGHT = np.sort(WEIGHTS)[-8:].sum()
WALKERS = ["auto", "ls", "tabu", "gls", "chains", "switching"]


class Ones:
    def __init__(self, wrong_bits=()):
        self.wrong_bits, self.calls = wrong_bits, 0

    def __call__(self, x):
        self.calls += 1
        return x.sum()

    def flip_delta(self, x, i):
        self.calls += 1
        return (1 - 2 * x[i]) * (-1 if i in self.wrong_bits else 1)


class AtMostEight:
    calls = 0

    def __call__(self, x):
        self.calls += 1
        return x @ WEIGHTS - 1e18 * max(x.sum() - 8, 0)

    def flip_delta(self, x, i):
        self.calls += 1
        step, size = 1 - 2 * x[i], x.sum()
        return step * WEIGHTS[i] - 1e18 * (max(size + step - 8, 0) - max(size - 8, 0))


@pytest.mark.parametrize("algo", WALKERS)
@pytest.mark.parametrize(("wrong_bits", "named"), [(range(16), r"\d+"), ([7], "7")])
def test_a_wrong_delta_is_an_error_that_names_the_move(algo, wrong_bits, named):
    objective = Ones(wrong_bits)
    with pytest.raises(hyopt.InputError, match=rf"flip_delta\(x, {named}\) gave"):
        hyopt.maximize(objective, hyopt.Bits(16), algo, evaluations=4000)
    assert objective.calls <= 4000


@pytest.mark.parametrize("algo", ["ls", "tabu"])
def test_right_deltas_with_a_huge_penalty_find_the_optimum(algo):
    objective = AtMostEight()
    result = hyopt.maximize(objective, hyopt.Bits(24), algo, evaluations=20_000, target=BEST_EIGHT - 1e-9)
    assert objective.calls == result.evaluations <= 20_000
    assert result.value == pytest.approx(BEST_EIGHT)
    assert [entry.value for entry in result.top] == [objective(entry.solution) for entry in result.top]


@pytest.mark.parametrize("algo", WALKERS)
@pytest.mark.parametrize("budget", [1, 7, 170, 701])
def test_checking_deltas_stays_within_the_budget(algo, budget):
    objective = AtMostEight()
    result = hyopt.maximize(objective, hyopt.Bits(24), algo, evaluations=budget)
    assert objective.calls == result.evaluations <= budget
    assert [entry.value for entry in result.top] == [objective(entry.solution) for entry in result.top]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_is_not_taken_for_a_wrong_delta(dtype):
    weights = (np.arange(1, 17) / 10).astype(dtype)

    class Partition:
        def __call__(self, x):
            return abs(weights @ (2 * x - 1).astype(dtype))

        def flip_delta(self, x, i):
            gap = weights @ (2 * x - 1).astype(dtype)
            return abs(gap + (2 - 4 * int(x[i])) * weights[i]) - abs(gap)

    result = hyopt.minimize(Partition(), hyopt.Bits(16), evaluations=3000)
    assert result.value < 1e-5
    assert [entry.value for entry in result.top] == [Partition()(entry.solution) for entry in result.top]


def test_a_resumed_run_with_deltas_equals_the_unbroken_one(tmp_path):
    def search(**settings):
        problem = hyopt.Function(AtMostEight(), hyopt.Bits(24))
        result = hyopt.solve(problem, "ls", evaluations=900, **settings)
        return result.to_dict()["top"], result.evaluations

    search(checkpoint=tmp_path / "run.npz", callback=lambda _: True, callback_every=300)
    assert search(resume=tmp_path / "run.npz") == search()


def test_a_qubo_with_huge_penalties_is_solved():
    rng = np.random.default_rng(1)
    matrix = np.diag(rng.uniform(1, 9, 14)) - 1e18 * np.triu(rng.random((14, 14)) < 0.25, 1)
    problem = hyopt.Qubo(matrix)
    best = problem.values(problem.space.at(np.arange(2**14))).max()
    result = hyopt.solve(problem, "ls", evaluations=20_000)
    assert result.value == best and result.curve.values[-1] == pytest.approx(best)


@pytest.mark.slow
def test_a_qap_with_forbidden_pairs_is_solved():
    rng = np.random.default_rng(2)
    flows, distances = rng.uniform(1, 9, (2, 7, 7))
    flows *= rng.random((7, 7)) < 0.4
    distances[rng.random((7, 7)) < 0.1] = 1e18
    problem = hyopt.Qap(flows, distances)
    best = problem.values(problem.space.at(np.arange(5040))).min()
    result = hyopt.solve(problem, "ls", evaluations=20_000)
    assert result.value == best < 1e4 and result.curve.values[-1] == pytest.approx(best)


def test_a_landscape_that_disagrees_with_its_problems_values_is_an_error():
    class Taxed(hyopt.Jump):
        def values(self, solutions):
            return super().values(solutions) - 5 * solutions[:, 3]

    with pytest.raises(hyopt.InputError, match="delta for flipping bit 3 gave"):
        hyopt.solve(Taxed(16), "sa", evaluations=2000)


@pytest.mark.slow
def test_a_users_landscape_with_a_wrong_delta_is_an_error_that_names_the_move():
    class Backwards(NamedTuple):
        x: np.ndarray

        def value(self, x):
            total = 0.0
            for bit in x:
                total += bit
            return total

        def refresh(self):
            pass

        def delta(self, move):
            return 2.0 * self.x[move.i] - 1

        def apply(self, move):
            self.x[move.i] ^= 1

        def move_at(self, grid, position, column, salt):
            return bit_move(grid, self.x, position, column, salt)

    class Problem(hyopt.CompiledProblem):
        space = hyopt.Bits(32)

        def landscape(self):
            return Backwards(np.zeros(32, np.int8))

    with pytest.raises(hyopt.InputError, match=r"delta for flipping bit \d+ gave"):
        hyopt.solve(Problem(), "sa", evaluations=2000)


def test_the_default_moves_under_a_penalty_on_the_number_of_ones():
    weights = np.random.default_rng(0).normal(size=60)

    class Chosen:
        def __call__(self, x):
            return weights @ x - 100 * (x.sum() - 20) ** 2

        def flip_delta(self, x, i):
            step = 1 - 2 * x[i]
            return step * (weights[i] - 100 * (2 * (x.sum() - 20) + step))

    found = hyopt.maximize(Chosen(), hyopt.Bits(60), evaluations=8000).value
    assert found == pytest.approx(np.sort(weights)[-20:].sum())
