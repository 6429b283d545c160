import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit

import hyopt

PAYOFF = {"false_negative": -100, "false_positive": -50}


def fitted(frame, **settings):
    problem = hyopt.VariableSelection(
        frame, "y", costs=dict.fromkeys(frame.columns[:-1], 0), payoff=PAYOFF, **settings
    )
    return hyopt.Rule.fit(problem, np.ones(len(problem.names)))


def test_the_fit_is_the_mode_under_the_documented_prior():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(50, 8, 80), "flag": rng.integers(0, 2, 80)})
    frame["y"] = (frame.x - 50) / 6 + frame.flag + rng.logistic(size=80) > 0.5
    columns = np.column_stack(
        [np.ones(80), (frame.x - frame.x.mean()) / frame.x.std(ddof=0), frame.flag - frame.flag.mean()]
    )

    def loss(b):
        return (
            np.logaddexp(0, (1 - 2 * frame.y) * (columns @ b)).sum() + np.sum((b / [100, 0.7, 1.3]) ** 2) / 2
        )

    expected = expit(columns @ minimize(loss, np.zeros(3)).x)
    assert fitted(frame).predict(frame).probability.to_numpy() == pytest.approx(expected, abs=1e-4)


def test_eighteen_cases_without_an_event_do_not_make_it_impossible():
    frame = pd.DataFrame(
        {"flag": np.arange(400) < 18, "y": (np.arange(400) % 3 == 0) & (np.arange(400) >= 18)}
    )
    robust, plain = (
        fitted(frame, model=model).predict(frame).probability[0] for model in ("robust", "plain")
    )
    assert plain < 0.001 and 0.03 < robust < 0.2


@pytest.mark.parametrize(
    ("shown", "effect"), [(lambda z: np.exp(2 * z), lambda z: 1.5 * z), (lambda z: z, lambda z: z * z - 1)]
)
def test_a_skewed_or_bent_effect_is_followed(shown, effect):
    rng = np.random.default_rng(1)
    z = rng.normal(size=2000)
    frame = pd.DataFrame({"x": shown(z), "y": effect(z) + rng.logistic(size=2000) > 0})
    robust, plain = (
        np.abs(fitted(frame, model=model).predict(frame).probability - expit(effect(z))).mean()
        for model in ("robust", "plain")
    )
    assert robust < 0.04 < 0.08 < plain


def test_a_straight_effect_stays_straight():
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(rng.normal(size=(1000, 10))).rename(columns=str)
    frame["y"] = frame.sum(axis=1) / 2 + rng.logistic(size=1000) > 0
    assert not any(variable.coding.is_curved for variable in fitted(frame).variables)
