import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyopt
from hyopt.core.noise import replicates_kernel
from hyopt.core.noise.replicates import ReplicatePool
from hyopt.testing import SPACES


def fill(pool, rng, batches, rows, most):
    """Add random replicates, and return them as a dictionary has them."""
    expected = {}
    for _ in range(batches):
        solutions = np.unique(pool.space.sample(rng, rows), axis=0)
        counts = rng.integers(1, most, len(solutions))
        values = rng.normal(size=counts.sum())
        pool.add(pool.entries(solutions), counts, values)
        for solution, more in zip(solutions.tolist(), np.split(values, counts.cumsum()), strict=False):
            expected.setdefault(tuple(solution), []).extend(more)
    return expected


def contents(pool):
    entries = np.arange(len(pool))
    return dict(
        zip(map(tuple, pool.solutions(entries).tolist()), map(list, pool.samples(entries)), strict=True)
    )


@given(st.sampled_from(list(SPACES)), st.integers(0, 2**32))
def test_estimates_take_out_the_luck_of_the_best_of_the_most_replicated(kind, seed):
    pool = ReplicatePool(SPACES[kind], shared=True)
    expected = fill(pool, np.random.default_rng(seed), 4, 30, 9)
    assert contents(pool) == expected
    reference = np.array(max(expected.values(), key=lambda values: (len(values), sum(values))))
    luck = reference - reference.mean()
    means = [np.mean(values - luck[: len(values)]) for values in expected.values()]
    assert pool.estimates() == pytest.approx(means)


def test_nothing_is_lost_as_the_pool_grows_and_is_saved():
    pool, copy = ReplicatePool(hyopt.Bits(14), shared=True), ReplicatePool(hyopt.Bits(14), shared=True)
    first_sizes = len(pool.arrays.counts), len(pool.arrays.samples)
    expected = fill(pool, np.random.default_rng(0), 12, 2000, 30)
    assert len(pool) > first_sizes[0] and pool.arrays.usage.held > first_sizes[1]
    copy.restore(pool.saved())
    assert contents(pool) == contents(copy) == expected
    assert pool.estimates().tolist() == copy.estimates().tolist()


def test_an_overfull_pool_keeps_its_better_half(monkeypatch):
    pool = ReplicatePool(hyopt.Bits(40), shared=False)
    expected = fill(pool, np.random.default_rng(0), 1, 100, 9)
    monkeypatch.setattr(replicates_kernel, "MAX_BYTES", 1000)
    pool.trim()
    assert contents(pool) == dict(sorted(expected.items(), key=lambda item: -np.mean(item[1]))[:50])


def test_a_search_outgrows_its_pool_in_mid_step():
    def objective(rows, generators):
        return rows.sum(axis=1) + [rng.normal() for rng in generators]

    settings = {"noisy": True, "batch": True, "noise": {"name": "fixed", "replicates": 1}, "top_k": 1}
    result = hyopt.maximize(objective, hyopt.Bits(40), "random", evaluations=9000, rescore=2, **settings)
    luck = result.ranking_values - result.ranking.sum(axis=1)
    assert result.evaluations == 9000 and luck == pytest.approx(np.full(20, luck[0]))
