from types import SimpleNamespace

import numpy as np

import hyopt


@hyopt.compiled_step
def careless(walker, tries):
    """It scores several moves in one step, and takes even those that were never scored."""
    for _ in range(tries):
        move = walker.random_move()
        value = walker.value_after(move)
        if not value < walker.current_value() - walker.random() * (1 - walker.progress()):
            walker.take(move, value)


class Careless(hyopt.LocalMethod):
    tries: int

    def start(self, evaluator):
        return SimpleNamespace(walker=self.new_walker(evaluator))

    def begin(self, state, solution):
        state.walker.place(solution)

    def proceed(self, state, evaluator):
        careless(state.walker, self.tries)
        return False


def test_a_step_cannot_overrun_the_budget_or_spin():
    problem = hyopt.Unitation(np.arange(41))
    result = hyopt.solve(problem, Careless(tries=7), evaluations=3001)
    assert result.evaluations == 3001 and result.value == result.solution.sum() == 40
    assert hyopt.solve(problem, Careless(tries=0), evaluations=100, on_stall="stop").stop_reason == "stalled"
