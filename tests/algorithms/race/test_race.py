"""What makes `race` a race, and what it promises on awkward objectives."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import hyopt
from hyopt.analysis.top_k_recovery import recovery
from hyopt.analysis.truth import find_truth

WEIGHTS = np.random.default_rng(0).normal(size=12)
ALL = hyopt.Bits(12).at(np.arange(2**12))
BEST_FIRST = ALL[np.argsort(-(ALL @ WEIGHTS))]


class Linear(hyopt.Problem):
    """Noise of each solution's own, luck that all share, and a log of what was evaluated."""

    noisy, space = True, hyopt.Bits(12)

    def __init__(self, noise=1.0, luck=0.0, offset=0.0, scale=1.0):
        self.noise, self.luck, self.offset, self.scale, self.calls = noise, luck, offset, scale, Counter()

    def replicates(self, solutions, streams, first, counts):
        values = []
        for x, stream, start, count in zip(solutions, streams, first, counts, strict=True):
            self.calls[bytes(x), stream] += count
            own, luck = (np.random.default_rng([stream, *key]).normal(size=start + count) for key in (x, [7]))
            values.append((x @ WEIGHTS + self.noise * own + self.luck * luck)[start:])
        return self.offset + self.scale * np.concatenate(values)


class Misleading(Linear):
    """The proxy overrates the worst bit so much that it likes it."""

    proxied = 0

    def proxy(self, solutions):
        self.proxied += len(solutions)
        return solutions @ WEIGHTS - 1.2 * WEIGHTS.min() * solutions[:, WEIGHTS.argmin()]


def share_found(result):
    return len({*map(bytes, result.ranking[:20].astype(np.int8))} & {*map(bytes, BEST_FIRST[:20])}) / 20


@pytest.fixture(scope="module")
def cohort():
    return hyopt.build("problem", "pneumonia14").load()


def test_auto_races_the_cohort_and_recovers_most_of_its_top(cohort):
    results = [hyopt.solve(cohort, evaluations=10_000, seed=seed, rescore=2) for seed in range(3)]
    assert results[0].settings["algo"]["name"] == "race"
    assert np.mean([recovery(result.ranking, find_truth(cohort), 20) for result in results]) >= 0.8


def test_replicates_go_to_the_border_of_the_top():
    problem = Linear()
    result = hyopt.solve(problem, "race", evaluations=8000, rescore=2)
    stream = next(iter(problem.calls))[1]
    counts = np.array([problem.calls[bytes(x), stream] for x in BEST_FIRST])
    assert counts.sum() == 8000
    assert counts[16:24].mean() > 3 * max(counts[3:8].mean(), counts[60:].mean())
    assert share_found(result) >= 0.85


@pytest.mark.parametrize(
    "settings",
    [{"noise": 0}, {"noise": 0, "luck": 100}, {"noise": 0.1, "offset": -1e9}, {"noise": 0.1, "scale": 1e-20}],
)
def test_shared_luck_and_the_scale_do_not_matter(settings):
    assert share_found(hyopt.solve(Linear(**settings), "race", evaluations=2500, rescore=2)) >= 0.9


def test_a_biased_proxy_is_charged_for_and_corrected():
    problem = Misleading(noise=0.3)
    result = hyopt.solve(problem, "race", evaluations=6000, rescore=2)
    assert problem.proxied > 0
    assert problem.proxied + sum(problem.calls.values()) == 6000 + result.spent.rescoring
    assert share_found(result) >= 0.85
    unaided = Misleading()
    hyopt.solve(unaided, {"name": "race", "proxy": False}, evaluations=100)
    assert unaided.proxied == 0


def test_threads_and_a_resume_change_nothing(cohort, tmp_path):
    straight = hyopt.solve(cohort, "race", evaluations=3000, threads=1, rescore=2)
    path = tmp_path / "race.npz"
    settings = {"evaluations": 3000, "threads": 2, "rescore": 2}
    hyopt.solve(cohort, "race", checkpoint=path, callback=lambda status: status.evaluations > 900, **settings)
    resumed = hyopt.solve(cohort, "race", resume=path, **settings)
    assert resumed.ranking.tolist() == straight.ranking.tolist()
    assert resumed.ranking_values.tolist() == straight.ranking_values.tolist()


def test_few_of_five_hundred_variables_are_found_within_their_limit():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(600, 500))
    frame = pd.DataFrame(x).assign(y=rng.random(600) < expit(1.2 * x[:, [7, 250, 499]].sum(axis=1) - 1))
    payoff = hyopt.Payoff(false_negative=-100, false_positive=-50)
    costs = dict.fromkeys(range(500), 1.0)
    problem = hyopt.VariableSelection(frame, "y", payoff=payoff, costs=costs, require=[3], max_variables=4)
    result = hyopt.solve(problem, "race", evaluations=6000)
    assert np.flatnonzero(result.solution).tolist() == [3, 7, 250, 499]
    assert result.ranking[:, 3].all() and result.ranking.sum(axis=1).max() == 4


def test_a_users_function_is_minimised_around_nan_and_penalties():
    def loss(x, rng):
        if x[0] and x[1]:
            return np.nan
        return 1e9 if x[2] and x[3] else 40 - x.sum() + x @ rng.normal(0, 0.2, 40)

    result = hyopt.minimize(loss, hyopt.Bits(40), noisy=True, evaluations=4000)
    assert result.solution.sum() == 38 and result.value == pytest.approx(2, abs=0.5)


def test_a_small_space_ends_once_its_order_is_settled():
    result = hyopt.maximize(lambda x, rng: x @ [1, 2, 4] + rng.normal(), hyopt.Bits(3), noisy=True)
    assert result.stop_reason == "finished" and result.evaluations < 1000
    assert (result.ranking @ [1, 2, 4]).tolist() == [7, 6, 5, 4, 3, 2, 1, 0]


@pytest.mark.parametrize("budget", [1, 2, 7, 17, 30])
def test_a_tiny_budget_is_kept(cohort, budget):
    assert hyopt.solve(cohort, "race", evaluations=budget).evaluations == budget


def test_a_constant_objective_divides_by_nothing():
    with np.errstate(all="raise", under="ignore"):
        assert hyopt.maximize(lambda x, rng: 0.0, hyopt.Bits(9), noisy=True, evaluations=900).value == 0
