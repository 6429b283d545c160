from dataclasses import dataclass

import numpy as np
import pytest

import hyopt

SPACE = hyopt.Integers([0, 0], [9, 10**6])


@dataclass
class Count:
    steps: int = 0


class Scripted(hyopt.Algorithm):
    """Scores (mark, 1), (mark, 2) and so on, with a rest after every `stint` steps."""

    mark: int
    stint: int = 10**6

    def start(self, evaluator):
        return Count()

    def advance(self, state, evaluator):
        state.steps += 1
        evaluator.evaluate(np.array([[self.mark, state.steps]]))
        if state.steps % self.stint == 0:
            evaluator.finish()


def spending(objective, members, **settings):
    marks = []
    result = hyopt.maximize(
        lambda x: marks.append(x[0]) or objective(*x),
        SPACE,
        {"name": "portfolio", "members": members, **settings},
        evaluations=2000,
    )
    return np.bincount(marks), result


def test_the_budget_goes_to_the_member_that_progresses():
    spent, _ = spending(lambda mark, step: mark * step, [Scripted(mark=0), Scripted(mark=1)])
    assert spent[1] > 1900 and spent[0] > 0


def test_shares_split_the_budget_on_a_plateau():
    spent, _ = spending(lambda mark, step: 0, [Scripted(mark=0), Scripted(mark=1)], shares=[3, 1])
    assert spent == pytest.approx([1500, 500], abs=40)


def test_a_finished_member_rests_until_another_improves():
    members = [Scripted(mark=0, stint=5), Scripted(mark=1, stint=500)]
    spent, result = spending(lambda mark, step: float(step >= 100), members)
    assert spent.tolist() == [10, 500] and result.stop_reason == "finished"


def test_bad_members_and_shares_are_refused():
    with pytest.raises(hyopt.InputError, match="needs 2 numbers"):
        hyopt.build("algo", "portfolio", shares=[1])
    with pytest.raises(hyopt.InputError, match="cannot run inside"):
        hyopt.build("algo", "portfolio", members=["islands"])
