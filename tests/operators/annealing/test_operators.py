import numpy as np
import pytest

import hyopt
from hyopt.catalog import build
from hyopt.operators.annealing.acceptance import chance_of, tolerance_table


@pytest.mark.parametrize(
    ("name", "second", "middle"),
    [
        ("straight", 0.9990990991, 0.5504504505),
        ("geometric", 0.9976977642, 0.3165924112),
        ("reciprocal", 0.9910714286, 0.1819672131),
        ("logarithmic", 0.6300798444, 0.1111383899),
    ],
)
def test_the_four_schedules_match_their_table(name, second, middle):
    temperatures = build("schedule", name, start=1, end=0.1, levels=1000).cooling(7, 7).temperatures
    assert temperatures[[0, 1, 499, 999]] == pytest.approx([1, second, middle, 0.1], abs=1e-10)


@pytest.mark.parametrize(
    ("schedule", "beta"),
    [
        ({"name": "hajek", "depth": 2}, lambda t: np.log(t + 1) / 2),
        ({"name": "beta_exponential", "a": 2, "b": 0.1}, lambda t: 2 * np.exp(0.1 * t)),
        ({"name": "beta_linear", "a": 2, "b": 3}, lambda t: 2 * (t + 3)),
        ({"name": "beta_logarithmic", "a": 2, "b": 3}, lambda t: 2 * np.log(t + 3)),
        ({"name": "constant", "temperature": 4}, lambda t: 0.25 + 0 * t),
    ],
)
def test_the_other_schedules_follow_their_formulas(schedule, beta):
    assert 1 / build("schedule", schedule).cooling(7, 7).temperatures == pytest.approx(
        beta(np.arange(1, 101))
    )


@pytest.mark.parametrize(
    ("name", "chances"),
    [
        ("metropolis", np.exp([-0.3, -2.1, -30])),
        ("linear", [0.7, 0, 0]),
        ("table", [np.exp(-0.5), np.exp(-2.25), 0]),
        ("independent", [0.02] * 3),
    ],
)
def test_acceptance_tables_hold_their_probabilities(name, chances):
    table = tolerance_table(build("acceptance", name))
    precision = 3e-6 if name in ("metropolis", "linear") else 0.005
    assert [chance_of(table, loss) for loss in (0.3, 2.1, 30)] == pytest.approx(
        chances, rel=precision, abs=1e-300
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"name": "geometric", "start": 1, "end": 2},
        {"name": "geometric", "levels": 1},
        {"name": "constant", "beta": -1},
    ],
)
def test_impossible_schedules_are_refused(settings):
    with pytest.raises(hyopt.InputError, match="schedule"):
        build("schedule", settings)


def test_level_lengths_grow_as_named():
    assert build("level_length", "arithmetic", growth=9).lengths(3).tolist() == [1, 5, 9]
    assert build("level_length", "geometric", growth=9).lengths(3) == pytest.approx([1, 3, 9])
