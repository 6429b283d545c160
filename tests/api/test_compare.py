"""`hyopt.compare`, against SciPy, scikit-posthocs and iohinspector on the same runs."""

import json
import warnings
from dataclasses import dataclass

import iohinspector
import numpy as np
import pandas as pd
import pytest
import scikit_posthocs
from scipy import stats

import hyopt

BITS, SEEDS, BUDGET = 24, 4, 150


class Guess(hyopt.Algorithm):
    """Draws bits that are 1 at a fixed rate."""

    name = "guess"
    rate: float = 0.5

    def start(self, evaluator):
        return None

    def advance(self, state, evaluator):
        evaluator.evaluate((evaluator.rng.random((10, BITS)) < self.rate).astype(np.int8))


@dataclass
class Weighted:
    scale: float

    def __call__(self, x):
        return float(self.scale * (x @ np.arange(1, BITS + 1) + 10))


def weighted(scale):
    """More ones are better, in either sense."""
    return hyopt.Function(Weighted(scale), hyopt.Bits(BITS), maximize=scale > 0)


PROBLEMS = {f"p{place}": weighted(scale) for place, scale in enumerate([1e-3, 1, -50, 1e6, -2, 7])}
METHODS = {"sparse": Guess(rate=0.2), "even": Guess(), "near": Guess(rate=0.52), "dense": Guess(rate=0.9)}


@pytest.fixture(scope="module")
def compared():
    return hyopt.compare(METHODS, PROBLEMS, repeats=SEEDS, evaluations=BUDGET)


def test_each_run_is_the_one_that_solve_gives(compared):
    runs = compared.runs.set_index(["setting", "instance", "seed"])
    assert len(runs) == len(METHODS) * len(PROBLEMS) * SEEDS
    alone = hyopt.solve(PROBLEMS["p2"], METHODS["near"], evaluations=BUDGET, seed=3)
    assert runs.loc[("near", "p2", 3), "best_value"] == alone.value
    best = runs.xs("p2", level="instance")["best_value"].min()
    assert runs.loc[("near", "p2", 3), "gap"] == pytest.approx((alone.value - best) / -best)


def test_ranks_and_tests_equal_those_of_scipy_and_scikit_posthocs(compared):
    losses = -compared.runs.pivot_table("best_value", "instance", "setting").abs()
    ranking = compared.ranking
    assert ranking.index[0] == "dense" and ranking.index[-1] == "sparse"
    ranks = pd.Series(stats.rankdata(losses, axis=1).mean(axis=0), losses.columns)
    assert ranking["mean_rank"].to_dict() == pytest.approx(ranks.to_dict())
    assert compared.friedman[:2] == pytest.approx(tuple(stats.friedmanchisquare(*losses.T.to_numpy())))
    pairs = scikit_posthocs.posthoc_nemenyi_friedman(losses)["dense"].drop("dense")
    assert ranking["p"].dropna().to_dict() == pytest.approx(pairs.to_dict())
    assert compared.friedman.critical_difference == pytest.approx(2.569 * np.sqrt(4 * 5 / (6 * 6)), rel=1e-3)


def test_two_methods_get_the_sign_test():
    compared = hyopt.compare([Guess(rate=0.1), Guess(rate=0.9)], PROBLEMS.values(), repeats=1, evaluations=20)
    assert list(compared.ranking.index) == ["guess rate=0.9", "guess rate=0.1"]
    assert compared.friedman.p == stats.binomtest(6, 6).pvalue
    assert compared.friedman.critical_difference < 1


@pytest.mark.parametrize(("instance", "maximize"), [("p1", True), ("p2", False)])
def test_the_export_gives_iohinspector_the_same_running_times_and_ecdf(
    compared, tmp_path, instance, maximize
):
    compared.export(tmp_path / "ioh")
    manager = iohinspector.DataManager()
    with warnings.catch_warnings(action="error"):
        manager.add_folder(str(tmp_path / "ioh"))
    assert len(manager.overview) == len(compared.runs)
    assert sorted(manager.overview["best_y"]) == sorted(compared.runs["best_value"])
    own = manager.select(function_ids=[compared.instances.index.get_loc(instance) + 1])
    data = own.load(monotonic=True, include_meta_data=True)
    times = compared.running_times.query("instance == @instance")
    for target, ours in list(times.groupby("target"))[::4]:
        theirs = iohinspector.metrics.aggregate_running_time(
            data, f_min=target, f_max=target, scale_f_log=False, eval_max=BUDGET, maximization=maximize
        )
        theirs = theirs.groupby("algorithm_name")["ERT"].first()
        assert ours.set_index("setting")["expected_evaluations"].to_dict() == pytest.approx(theirs.to_dict())
    one = hyopt.compare(METHODS, {instance: PROBLEMS[instance]}, repeats=SEEDS, evaluations=BUDGET)
    ecdf, targets, sign = one.ecdf(), times["target"].to_numpy()[:21], 1 if maximize else -1
    aligned = iohinspector.align_data(
        data.cast({"evaluations": int}),
        [*map(int, ecdf.index)],
        ["data_id", "algorithm_name"],
        maximization=maximize,
        silence_warning=True,
    ).to_pandas()
    aligned["share"] = (sign * aligned[["raw_y"]].to_numpy() >= sign * targets).mean(axis=1)
    theirs = aligned.pivot_table("share", "evaluations", "algorithm_name")
    assert ecdf.to_numpy() == pytest.approx(theirs.to_numpy())


def test_given_values_set_the_gaps_and_targets():
    known = {"p1": 310.0, "p2": -100.0}
    problems = {name: PROBLEMS[name] for name in known}
    compared = hyopt.compare([Guess()], problems, repeats=2, evaluations=30, best_known=known, gaps=[0.5, 0])
    assert compared.running_times["target"].tolist() == [155, 310, -50, -100]
    own = compared.runs.query("instance == 'p1'")
    assert own["gap"].tolist() == pytest.approx((1 - own["best_value"] / 310).tolist())
    assert "beat the given best known value on p2" in str(compared)


def test_equal_means_have_no_leader():
    for problems in (PROBLEMS["p1"], PROBLEMS):
        compared = hyopt.compare(
            {"a": Guess(), "b": Guess(), "c": Guess()}, problems, repeats=2, evaluations=20
        )
        assert compared.findings[0].startswith("No setting leads: a, b and c share")


def test_an_algorithm_is_judged_by_its_settings_equally_and_its_factors_are_named():
    methods = [Guess(rate=0.1), Guess(rate=0.9), "random"]
    compared = hyopt.compare(methods, PROBLEMS["p1"], repeats=5, evaluations=40)
    means = compared.runs.groupby(["algo", "setting"])["best_value"].mean().groupby("algo").mean()
    assert compared.algorithms["mean"].to_dict() == pytest.approx(means.to_dict())
    assert "For guess, algo.rate matters, and is best at 0.9." in compared.findings


def test_the_page_states_the_findings_and_keeps_names_as_text(tmp_path):
    small = hyopt.Function(lambda x: float(x.sum() - 3), hyopt.Bits(3))
    methods = {"<i>all</i>": "exhaustive", "_$r$": "random"}
    compared = hyopt.compare(methods, {"<b>": small, "other": small}, repeats=2, evaluations=100)
    page = compared.report(tmp_path / "page.html").read_text("utf-8")
    assert "4 of the 4 runs of exhaustive finished early, at a median of 8% of the budget" in page
    assert "<i>" not in page and "&lt;b&gt;" in page and "nan" not in json.dumps(compared.findings)


@pytest.mark.parametrize(
    ("algos", "problems", "settings", "message"),
    [
        ([], PROBLEMS, {}, "at least one method"),
        (["saa"], PROBLEMS, {}, "Did you mean sa"),
        ([Guess()], [len], {}, "must be hyopt problems"),
        ([Guess()], PROBLEMS, {"repeats": 0}, "repeats must be"),
        ([Guess()], PROBLEMS, {"best_known": [1.0]}, "1 values for 6"),
        ([Guess()], PROBLEMS, {"best_known": {"q": 1.0}}, "names none"),
        ([Guess()], PROBLEMS, {"best_known": {"p1": "high"}}, "best_known"),
        ([Guess()], PROBLEMS, {"gaps": [-1]}, "gaps"),
        ([Guess()], PROBLEMS, {"metric": "best"}, "Unknown metric"),
    ],
)
def test_bad_input_is_refused(algos, problems, settings, message):
    with pytest.raises(hyopt.InputError, match=message):
        hyopt.compare(algos, problems, **{"repeats": 1, "evaluations": 5} | settings)
