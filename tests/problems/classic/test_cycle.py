import numpy as np
import pytest

from hyopt.problems.classic.cycle import (
    AFTER,
    BEFORE,
    lay_out,
    list_cities,
    neighbor,
    new_cycle,
    reverse,
    way,
)


@pytest.mark.parametrize("cities", [3, 4, 10, 150])
def test_reversals_agree_with_those_of_a_list(cities):
    rng = np.random.default_rng(cities)
    cycle, plain = new_cycle(cities), rng.permutation(cities)
    with np.errstate(over="ignore"):
        lay_out(cycle, plain)
        for _ in range(90):  # Enough to use up the segments.
            plain, end = np.roll(plain, rng.integers(cities)), rng.integers(cities - 1)
            if rng.random() < 0.5:
                reverse(cycle, plain[0], plain[end], AFTER)
            else:
                reverse(cycle, plain[end], plain[0], BEFORE)
            plain[: end + 1] = plain[end::-1].copy()
        assert [neighbor(cycle, city, AFTER) for city in plain] == np.roll(plain, -1).tolist()
        assert [neighbor(cycle, city, BEFORE) for city in plain] == np.roll(plain, 1).tolist()
        assert np.all(np.diff([int(way(cycle, plain[0], city, AFTER)) for city in plain]) > 0)
        assert np.all(np.diff([int(way(cycle, plain[-1], city, BEFORE)) for city in plain]) < 0)
        list_cities(cycle)
    assert np.roll(cycle.spare, -np.argmax(cycle.spare == plain[0])).tolist() == plain.tolist()
