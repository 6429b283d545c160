"""An objective's scale and offset change no search. Whole values and powers of two keep the arithmetic exact."""

import numpy as np
import pytest

import hyopt
from hyopt.catalog import build, choices, groups
from hyopt.core.algorithm import Part
from hyopt.testing import SPACES, host_of

CHANGES = [(2.0**-700, 0), (2.0**900, 0), (1, 2.0**40)]
# A mean of replicates is rounded more coarsely beside an offset, which can break a tie.
NOISY_CHANGES = CHANGES[:2]
# The first has temperatures in the objective's units, and the second needs a tour.
SPECIAL = {("schedule", "by_state"), ("neighborhood", "near")}
PARTS = [
    (group, name)
    for group in groups()
    for name, component in choices(group).items()
    if issubclass(component, Part)
    and component.__module__.startswith("hyopt.")
    and (group, name) not in SPECIAL
]


def rugged(x):
    return np.round(9 * x @ (np.arange(len(x)) - 1.5) + 30 * np.sin(x[1:] @ x[:-1])) + 500 * (x[0] > x[1])


def assert_one_path(algorithm, space, objective=rugged, noisy=False, evaluations=150):
    def path(scale, offset):
        calls = []

        def changed(x, rng=None):
            calls.append(x.tolist())
            return scale * (objective(x) + (rng.integers(40) if rng else 0) + offset)

        problem = hyopt.Function(changed if noisy else lambda x: changed(x), space, noisy=noisy)
        result = hyopt.solve(problem, algorithm, evaluations=evaluations, threads=1, top_k=2, rescore=2)
        # A team's members take turns by the clock, so the order of the calls is not fixed.
        return sorted(calls), result.solution.tolist(), result.stop_reason

    plain = path(1, 0)
    for change in NOISY_CHANGES if noisy else CHANGES:
        assert path(*change) == plain, f"The scale and offset {change} changed the search."


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("group", "name"), PARTS)
def test_no_component_depends_on_scale_or_offset(group, name):
    component = build(group, name)
    if group == "algo" and "population" in dict(component):
        component = component.replace(population=12)
    space = hyopt.Bits(7) if name == "exhaustive" else SPACES[component.spaces[0]]
    assert_one_path(host_of(component), space, noisy=name == "race")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["sa", "tabu", "ga", "beda"])
def test_nor_does_a_search_of_a_noisy_objective(name):
    algorithm = build("algo", name, **({"population": 12} if name in ("ga", "beda") else {}))
    assert_one_path(algorithm, SPACES["bits"], noisy=True, evaluations=600)


@pytest.mark.parametrize("space", SPACES)
def test_nor_does_the_default_on_any_space(space):
    assert_one_path("auto", SPACES[space], evaluations=400)


def test_annealing_that_starts_on_a_plateau_waits_for_a_loss_to_calibrate():
    assert_one_path("sa", hyopt.Bits(40), lambda x: max(x.sum() - 25, 0), evaluations=600)


@pytest.mark.parametrize("scale", [1e-200, 1e-320, 1e300])
def test_the_exact_boltzmann_distribution_converges_at_any_scale(scale):
    result = hyopt.maximize(lambda x: scale * x.sum(), hyopt.Bits(6), "beda", cpu=2)
    assert result.stop_reason == "finished" and result.solution.all()
