"""Constraints, bounds, subclasses and methods that a search must survive or refuse."""

import subprocess
import sys
import textwrap

import numpy as np
import pytest

import hyopt
from hyopt.catalog import choices

WEIGHTS = np.random.default_rng(0).random(100)


@pytest.mark.parametrize("member", [False, True])
def test_a_method_that_never_spends_stalls(member):
    class Idle(hyopt.Algorithm):
        def start(self, evaluator):
            return [0]

        def advance(self, turns, evaluator):
            if not turns[0]:
                evaluator.evaluate(evaluator.sample(1))
            turns[0] += 1
            assert turns[0] < 10_000, "The run would never end."

    algo = {"name": "independent", "member": Idle()} if member else Idle()
    assert hyopt.maximize(np.sum, hyopt.Bits(6), algo).stop_reason == "stalled"


def test_a_fixed_number_of_ones_is_searched_by_swaps():
    result = hyopt.maximize(
        lambda x: x @ WEIGHTS,
        hyopt.Bits(100),
        feasible=lambda x: x.sum() == 10,
        start=np.arange(100) < 10,
        evaluations=2000,
    )
    assert result.value == pytest.approx(np.sort(WEIGHTS)[-10:].sum(), rel=0.005)


def test_an_even_number_of_ones_can_still_grow():
    result = hyopt.maximize(np.sum, hyopt.Bits(30), feasible=lambda x: x.sum() % 2 == 0, evaluations=2000)
    assert result.value == 30


def test_a_search_that_can_hardly_move_says_why(caplog):
    space = hyopt.Integers([0] * 30, 9)
    hyopt.maximize(np.var, space, "sa", feasible=lambda x: x.sum() == 30, start=[1] * 30, steps=2000)
    assert "proposals were infeasible" in caplog.text


def test_reals_too_wide_to_step_across_are_refused():
    with pytest.raises(hyopt.InputError, match="within ±1e"):
        hyopt.Reals([-1e308], [1e308])


@pytest.mark.parametrize(
    "algo",
    [
        name
        for name, kind in choices("algo").items()
        if "reals" in kind.spaces and "hyopt." in kind.__module__
    ],
)
def test_the_widest_reals_are_searched_within_their_bounds(algo):
    space, seen = hyopt.Reals([-1e307] * 2, [1e307] * 2), []
    hyopt.maximize(lambda x: seen.append(x) or x[0] / 1e307, space, algo, evaluations=150)
    assert space.contains(np.array(seen)).all()


def test_nothing_outside_the_space_reaches_a_kernel():
    """In a process of its own, since the failure is a crash."""
    script = """
        import numpy as np, pytest, hyopt

        ones = np.ones((5, 5))
        problems = [
            (hyopt.Tsp, {"distances": ones}),
            (hyopt.Qap, {"flows": ones, "distances": ones}),
            (hyopt.FlowShop, {"times": ones}),
            (hyopt.Qubo, {"matrix": ones}),
            (hyopt.MaxCut, {"edges": [[0, 4]]}),
            (hyopt.Jump, {"n": 5}),
        ]
        for kind, data in problems:
            for stray in (np.full((1, 5), 10**9), np.full((1, 5), -1), np.zeros((1, 2)), [[np.nan] * 5], None):
                for call in (kind(**data).values, kind(**data).evaluate):
                    with pytest.raises(hyopt.InputError):
                        call(stray)
            methods = {
                "repair": lambda self, rows: rows.astype(int) + 10**9,
                "sample": lambda self, rng, count: np.full((count, 5), 10**9),
                "guess": lambda self: np.full(5, 10**9),
            }
            for name, method in methods.items():
                problem = type("Mine", (kind,), {name: method, "constrained": name == "repair"})(**data)
                algo = {"name": "ls", "heuristic_start": True} if name == "guess" else "ga"
                with pytest.raises(hyopt.InputError, match=f"Mine.{name} gave"):
                    hyopt.solve(problem, algo, evaluations=50)
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], check=True)
