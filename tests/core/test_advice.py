"""A problem's advice is followed, and checked even where the method has no use for it."""

import pytest

import hyopt
from hyopt.core.advice import Advice


def _resolved(advice, algo, **settings):
    problem = hyopt.Jump(8)
    problem.advice = advice
    return hyopt.build("algo", algo, **settings).resolved(problem)


def test_advice_fills_only_open_slots():
    assert _resolved(Advice(algo="sa", proposal="cyclic"), "auto").proposal.name == "cyclic"
    assert _resolved(Advice(proposal="cyclic"), "sa", proposal="best").proposal.name == "best"


@pytest.mark.parametrize(
    ("advice", "message"),
    [
        (Advice(crossover="unifrom"), "Did you mean uniform"),
        (Advice(tabu_rule={"name": "dynamic", "lwo": 1}), "Did you mean low"),
        (Advice(calibration=(0.01, 0.5)), "falling rates"),
    ],
)
def test_faulty_advice_is_refused(advice, message):
    with pytest.raises(hyopt.InputError, match=message):
        _resolved(advice, "ls")
