import csv
import itertools
import math
import pickle

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyopt import InputError, first_passage_time
from hyopt.analysis.passage import (
    Chain,
    best_beta,
    best_neighborhood,
    best_schedule,
    climbing_estimate,
    gap_estimate,
)
from hyopt.analysis.passage.tuning import downhill_schedule

INF = math.inf
F3 = [1, 2, 1, 0, 2, 2, 3, 2, 3, 4, 4, 2, 3, 4, 5, 4, 3, 4, 6, 6, 5, 4, 7, 6, 8]
F1 = [1, 2, 1, 0, 1, 2, 3, 2, 1, 2, 3, 4, 3, 2, 3, 4, 5, 4, 3, 4, 5, 6, 5, 4, 7]
RUGGED = {"f1": F1, "f2": [*F1[:-1], 5, 6, 7], "f3": F3, "f3_repaired": [*F3[:8], 1, 2, *F3[8:]]}
tables = st.lists(st.integers(0, 4), min_size=2, max_size=7)


def jump(n, gap):
    return [n if i == n else i if i < n - gap else 2 * (n - gap - 1) - i for i in range(n + 1)]


def full_chain(values, size, betas, line):
    """The transition matrix over every bit string or point, and the state of each."""
    n = len(values) - 1
    states = list(range(n + 1)) if line else [x.bit_count() for x in range(2**n)]
    matrix = np.zeros((len(states), len(states)))
    for x, i in enumerate(states):
        if line:
            proposals = [x + d for d in range(-size, size + 1) if d]
        else:
            proposals = [y for y in range(2**n) if 1 <= (x ^ y).bit_count() <= size]
        for y in proposals:
            if 0 <= y < len(states):
                loss = values[i] - values[states[y]]
                matrix[x, y] = (math.exp(-betas[i] * loss) if loss > 0 else 1) / len(proposals)
        matrix[x, x] = 1 - matrix[x].sum()
    return matrix, np.array(states)


def precise_moments(values, size, beta, digits):
    """Ordinary Gaussian elimination on I − M, with so many digits that its losses do not matter."""
    n = len(values) - 1
    with mpmath.workdps(digits):
        rows = [{i: mpmath.mpf(0)} for i in range(n)]
        neighbors = sum(math.comb(n, d) for d in range(1, size + 1))
        for i, d in itertools.product(range(n), range(1, size + 1)):
            for lost in range(d + 1):
                j, ways = i + d - 2 * lost, math.comb(i, lost) * math.comb(n - i, d - lost)
                if ways and j != i:
                    loss = values[i] - values[j]
                    chance = (
                        mpmath.mpf(ways)
                        / neighbors
                        * (mpmath.exp(-beta * mpmath.mpf(loss)) if loss > 0 else 1)
                    )
                    rows[i][i] += chance
                    if j < n:
                        rows[i][j] = rows[i].get(j, 0) - chance
        factors = []
        for k in range(n):
            for i in range(k + 1, min(k + size + 1, n)):
                if factor := rows[i].pop(k, 0) / rows[k][k]:
                    factors.append((i, k, factor))
                    for j in rows[k].keys() - {k}:
                        rows[i][j] = rows[i].get(j, 0) - factor * rows[k][j]

        def solve(b):
            for i, k, factor in factors:
                b[i] -= factor * b[k]
            for k in reversed(range(n)):
                b[k] = (b[k] - sum(rows[k][j] * b[j] for j in rows[k] if j > k)) / rows[k][k]
            return b

        means = solve([mpmath.mpf(1)] * n)
        return means[0], mpmath.sqrt(solve([2 * mean - 1 for mean in means])[0] - means[0] ** 2)


@given(tables, st.integers(1, 8), st.booleans(), st.data())
def test_moments_and_equilibrium_equal_those_of_the_full_chain(values, size, line, draws):
    betas = [draws.draw(st.sampled_from([0, 0.3, 1.5])) for _ in values]
    matrix, states = full_chain(values, size, betas, line)
    open_ = np.array(values)[states] < max(values)
    system = np.eye(open_.sum()) - matrix[np.ix_(open_, open_)]
    means, squares = np.zeros((2, len(states)))
    means[open_] = np.linalg.solve(system, np.ones(open_.sum()))
    squares[open_] = np.linalg.solve(system, 2 * means[open_] - 1)
    for start in [*range(len(values)), "random"]:
        chosen = slice(None) if start == "random" else states == start
        time = first_passage_time(values, size, betas, start, line)
        assert time == pytest.approx(means[chosen].mean(), rel=1e-9)
        assert time.std**2 == pytest.approx(
            squares[chosen].mean() - means[chosen].mean() ** 2, abs=1e-9, rel=1e-8
        )
    lazy = np.linalg.matrix_power((matrix + np.eye(len(states))) / 2, 2**24)[0]
    assert Chain(values, size, line).equilibrium(betas) == pytest.approx(np.bincount(states, lazy), abs=1e-6)


@pytest.mark.parametrize(
    ("n", "gap", "size", "beta"),
    [
        (32, 3, 1, 1.4),
        (128, 3, 1, 2.9),
        (48, 0, 1, 0),
        (1000, 3, 1, 5),
        (1000, 7, 8, INF),
        (128, 3, 1, 10),
        (128, 0, 1, 0),
        (1000, 0, 1, 0),
        (1100, 0, 1, 0),
        (128, 3, 1, 250),
        (400, 5, 3, 300),
    ],
)
def test_hard_cases_equal_high_precision_arithmetic(n, gap, size, beta):
    mean, std = precise_moments(jump(n, gap), size, beta, digits=500)
    time = Chain(jump(n, gap), size).time(beta)
    assert time.log10 == pytest.approx(float(mpmath.log10(mean)), abs=1e-10)
    assert time.std.log10 == pytest.approx(float(mpmath.log10(std)), abs=1e-10)
    assert time == pytest.approx(float(mean), rel=1e-9)


def test_every_reference_time_is_matched(data):
    rows = list(csv.DictReader((data / "first_passage.csv").read_text().splitlines()))
    assert len(rows) > 100
    for row in rows:
        n, line = int(row["n"]), row["space"] == "line"
        values = RUGGED.get(row["function"]) or jump(n, int(row["gap"]))[line:]
        beta = downhill_schedule(Chain(values)) if row["beta"] == "schedule" else float(row["beta"])
        if "sched2" in row["table"]:
            beta[values.index(7)] = int(row["table"][-1])
        time = first_passage_time(values, int(row["neighborhood"]), beta, line=line)
        if row["table"] == "1-tau_hat":
            time = gap_estimate(n, int(row["gap"]), beta)
        assert time == pytest.approx(float(row["exact"]), rel=1e-9), row


def test_an_unreachable_optimum_is_infinite_with_the_reason():
    time = first_passage_time(jump(8, 3), 3)
    assert time == time.std == time.log10 == INF
    assert "stuck at 4 ones" in time.reason
    assert first_passage_time(jump(8, 3), 4).reason is None
    # A trap that the search may miss still makes the mean infinite; one behind the optimum does not.
    assert "point 1" in first_passage_time([2, 0, 1, 3], start=1, line=True).reason
    assert first_passage_time([0, 3, 1, 2], line=True) == 2


def test_a_time_beyond_floats_comes_as_its_logarithm():
    with pytest.warns(RuntimeWarning, match="too large for a float"):
        time = first_passage_time(range(1101), beta=0)
    assert repr(pickle.loads(pickle.dumps(time))) == str(time) == f"{10 ** (time.log10 - 331):.8f}e+331"
    assert "mean" not in time.to_dict()


def test_equilibrium_without_worse_moves():
    assert Chain([0, 2, 1]).equilibrium(INF).tolist() == [0, 1, 0]
    with pytest.raises(InputError, match="no single equilibrium"):
        Chain(jump(8, 3)).equilibrium(INF)


def test_the_climbing_estimate_is_exact_only_for_single_flips():
    assert climbing_estimate(60, 1) == pytest.approx(first_passage_time(range(61)), rel=1e-12)
    assert climbing_estimate(6, 2) == pytest.approx(15 * (1 / 15 + 1 / 6 + 1))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"values": [1]}, "2 to"),
        ({"values": [0, math.nan]}, "finite"),
        ({"values": ["a", "b"]}, "numbers"),
        ({"neighborhood": 0}, "from 1"),
        ({"neighborhood": 1.5}, "whole"),
        ({"beta": -1}, "from 0"),
        ({"beta": math.nan}, "from 0"),
        ({"beta": [1, 2]}, "3 of them"),
        ({"beta": 1e308}, "too large"),
        ({"values": [1, 0, 1, 2], "start": 2, "beta": 1e17}, "too large"),
        ({"start": -1}, "0 to 2"),
        ({"values": range(10**5), "neighborhood": 5000}, "limited to 50"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        first_passage_time(**{"values": [0, 1, 2], **arguments})


def test_best_betas_of_the_paper():
    assert [best_beta(Chain(jump(16, gap))) for gap in (0, 1, 3, 4)] == pytest.approx(
        [INF, 1.79, 0.29, 0], abs=5e-3
    )
    assert best_beta(Chain(np.array(jump(32, 3)) * 1e-6)) == pytest.approx(1.334e6, rel=1e-3)


def test_best_sizes_of_the_paper():
    assert [best_neighborhood(Chain(range(n), line=True)) for n in (32, 64, 128, 256)] == [7, 10, 15, 22]
    assert [best_neighborhood(Chain(jump(n, gap))) for n, gap in [(64, 0), (64, 3), (8, 6), (100, 36)]] == [
        1,
        4,
        8,
        37,
    ]


@given(tables, st.booleans(), st.sampled_from([0, 1, "random"]), st.sampled_from([0.5, INF]))
def test_no_size_beats_the_best(values, line, start, beta):
    times = [first_passage_time(values, size, beta, start, line) for size in range(1, len(values))]
    assert times[best_neighborhood(Chain(values, line=line), beta, start) - 1] <= min(times) * (1 + 1e-9)


@pytest.mark.parametrize(("n", "gap"), [(8, 1), (32, 3), (1000, 9)])
def test_the_best_schedule_on_jump_is_that_of_theorem_9(n, gap):
    expected = [0 if n - gap - 1 <= i < n - 1 else INF for i in range(n + 1)]
    assert best_schedule(Chain(jump(n, gap))).tolist() == expected
    assert best_schedule(Chain(jump(n, gap)[::-1])).tolist() == expected[::-1]


def test_the_best_schedule_finds_a_beta_between_the_extremes():
    assert best_schedule(Chain(F3))[22] == pytest.approx(2.409, abs=1e-3)
    wide = Chain(jump(32, 1), 2)
    assert wide.time(best_schedule(wide)) < 0.99 * wide.time(best_beta(wide))
    # Here the times are near 1e25, and the choice at the peak rests on differences of a few hundred.
    values = jump(1000, 9)
    values[991] += 0.5
    assert 0 < best_schedule(Chain(values))[990] < INF


@given(tables, st.integers(1, 3), st.booleans())
def test_no_change_at_one_state_improves_the_best_schedule(values, size, line):
    chain = Chain(values, size, line)
    betas = best_schedule(chain)
    best = chain.time(betas, "random")
    for state, beta in itertools.product(range(len(values)), (0, 0.2, 1, 3, INF)):
        changed = np.where(np.arange(len(values)) == state, beta, betas)
        assert best <= chain.time(changed, "random") * (1 + 1e-8)
