"""What an objective returns, on every path by which it can be called."""

from fractions import Fraction

import numba
import numpy as np
import pytest

import hyopt


def plain(form):
    return {"objective": lambda x: form(x.sum())}


def with_deltas(form):
    class Ones:
        def __call__(self, x):
            return x.sum()

        def flip_delta(self, x, i):
            return form(1 - 2 * x[i])

    return {"objective": Ones(), "algo": "sa"}


PATHS = {
    "single": lambda form: {**plain(form), "algo": "sa"},
    "generation": plain,
    "threads": lambda form: {**plain(form), "threads": 2},
    "batch": lambda form: {"objective": lambda rows: [form(x.sum()) for x in rows], "batch": True},
    "noisy": lambda form: {"objective": lambda x, rng: form(x.sum()), "noisy": True, "rescore": 2},
    "deltas": with_deltas,
    "processes": lambda form: {**plain(form), "processes": 2},
}
EVERY_PATH = pytest.mark.parametrize(
    "path", [pytest.param(name, marks=[pytest.mark.slow] * (name == "processes")) for name in PATHS]
)


def search(path, form):
    return hyopt.maximize(space=hyopt.Bits(4), **{"algo": "ga", "evaluations": 400, **PATHS[path](form)})


@EVERY_PATH
@pytest.mark.filterwarnings("error")
def test_an_array_of_one_number_is_that_number(path, eager_threads):
    for form in (lambda n: np.array([n]), lambda n: np.array([[float(n)]]), np.array, Fraction):
        assert search(path, form).value == 4


@EVERY_PATH
@pytest.mark.parametrize("form", [lambda n: None, lambda n: (n, "log"), lambda n: np.array([n, n]), str])
def test_anything_else_is_an_error_that_asks_for_one_number(path, form, eager_threads):
    with pytest.raises(hyopt.InputError, match="must return one number"):
        search(path, form)


def test_a_compiled_objective_that_sometimes_returns_none_is_an_error():
    with pytest.raises(hyopt.InputError, match="not None"):
        hyopt.maximize(numba.njit(lambda x: 1.0 if x[0] else None), hyopt.Bits(3), "random", evaluations=8)


def test_a_compiled_objective_scores_rows_in_any_memory_layout():
    problem = hyopt.Function(numba.njit(lambda x: x[1]), hyopt.Bits(2))
    assert problem.values(np.asfortranarray([[0, 1], [0, 0]])).tolist() == [1, 0]


@pytest.mark.parametrize("noisy", [False, True])
def test_a_problem_that_returns_too_many_values_is_an_error(noisy):
    class Generous(hyopt.Problem):
        space = hyopt.Bits(9)

        def values(self, solutions):
            return np.zeros(len(solutions) + 1)

        def replicates(self, solutions, streams, first, counts):
            return np.zeros(counts.sum() + 1)

    Generous.noisy = noisy
    with pytest.raises(hyopt.InputError, match="one number for each row"):
        hyopt.solve(Generous(), "ga", evaluations=99)
