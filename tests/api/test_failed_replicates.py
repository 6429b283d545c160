"""A noisy objective's NaN is counted, and left out of its solution's estimate."""

import numpy as np
import pytest

import hyopt
from hyopt.core.noise.replicates import ReplicatePool
from hyopt.core.noise.replicator import shared_replicates

PLACES = 2 ** np.arange(6)


def flaky(share, shared, log):
    """Counts the ones. Its failures hit all solutions at once, or each on its own."""

    def objective(x, rng):
        luck, chances = rng.normal(), rng.random(64)
        log.append(np.nan if chances[0 if shared else x @ PLACES] < share else x.sum() + luck)
        return log[-1]

    return objective


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize(
    ("algo", "share", "settings"),
    [
        ("auto", 0.01, {}),
        ("auto", 0.3, {}),
        ("sa", 0.05, {}),
        ("ga", 0.05, {"noise": "rising"}),
        ("tabu", 0.3, {"noise": {"name": "fixed", "replicates": 1}}),
        ("exhaustive", 0.05, {"replicates": 20}),
    ],
)
def test_the_optimum_survives_and_every_failure_is_counted(algo, share, settings, shared):
    log = []
    objective = flaky(share, shared, log)
    result = hyopt.maximize(
        objective, hyopt.Bits(6), algo, noisy=True, evaluations=2000, top_k=3, rescore=100, **settings
    )
    assert result.solution.all() and abs(result.value - 6) < 4 * result.best.stderr
    assert result.spent.failed == np.isnan(log).sum() > 0


def test_a_pool_estimates_from_the_usable_replicates_and_keeps_their_places():
    pool, luck = ReplicatePool(hyopt.Bits(1), shared=True), np.array([30.0, -10, -20])
    entries = pool.entries(np.array([[0], [1]]))
    pool.add(entries, np.array([3, 3]), np.array([*(5 + luck), np.nan, *(4 + luck[1:])]))
    copy = ReplicatePool(hyopt.Bits(1), shared=True)
    copy.restore(pool.saved())
    assert pool.estimates().tolist() == copy.estimates().tolist() == [5, 4]
    assert copy.samples(entries)[1].tolist() == (4 + luck).tolist()


def test_shared_replicates_stay_paired_around_failures():
    problem = hyopt.Function(flaky(0.1, False, []), hyopt.Bits(6), noisy=True)
    means = shared_replicates(problem, np.tri(6, dtype=np.int8), 0, 30).mean(axis=1)
    assert np.diff(means) == pytest.approx(np.ones(5))
