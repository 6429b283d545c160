import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

import hyopt
from hyopt.analysis.selection.cross_validation import cut_periods, deal_folds

PAYOFF = {"true_positive": 10, "false_negative": -90, "false_positive": -50}
COSTS = {"score": 1.0, "age": 0.5, "region": 0.2}


def campaign(rows=1500, seed=0, drift=0.0):
    """With a drift, `score` stops telling anything in the last part of the year."""
    rng = np.random.default_rng(seed)
    score, age, late = rng.normal(size=rows), rng.normal(50, 10, rows), np.arange(rows) >= (1 - drift) * rows
    bought = np.where(late, -score, 2 * score) + (age - 50) / 15 + rng.logistic(size=rows) > 0.8
    day = pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(rows) * 365 // rows, "D")
    frame = pd.DataFrame({"score": score, "age": age, "region": rng.choice(["N", "S"], rows), "day": day})
    return frame.assign(bought=np.where(bought, "yes", "no")).sample(frac=1, random_state=0)


def problem_of(frame, **settings):
    return hyopt.VariableSelection(frame, "bought", costs=COSTS, payoff=PAYOFF, **settings)


def test_a_planted_drift_shows_under_time():
    frame = campaign(drift=0.27)
    shuffled = hyopt.solve(problem_of(frame), evaluations=100, outer_folds=5).sections
    ordered = hyopt.solve(problem_of(frame, time="day"), evaluations=100).sections
    assert ordered["new_cases"]["gain"] < shuffled["new_cases"]["gain"] - 1 and "periods" not in shuffled
    first, *_, last = ordered["periods"]
    assert first["gain_interval"][0] > 0 > last["gain_interval"][1] and last["last"] == "2026-12-31"


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y %H:%M", "%d %b %Y", "%Y/%m/%d"]
)
def test_dates_are_read_as_people_write_them(form):
    frame = campaign(300)
    times = problem_of(frame.assign(day=frame.day.dt.strftime(form)), time="Day").table.times
    assert (times == frame.day.to_numpy()).all()


@pytest.mark.parametrize("distinct", [2, 3, 7, 400])
def test_periods_follow_one_another_and_keep_equal_times_together(distinct):
    times = np.random.default_rng(distinct).integers(0, distinct, 500)
    spans = pd.Series(times).groupby(cut_periods(times, 5)).agg(["min", "max"])
    assert spans.index.tolist() == list(range(-1, len(spans) - 1)) and 2 <= len(spans) <= 6
    assert (spans["max"].to_numpy()[:-1] < spans["min"].to_numpy()[1:]).all()


def test_a_comparison_is_paired_on_the_same_folds():
    frame = campaign(600)
    problem = problem_of(frame, compare={"today": ["Age", "region"], "nothing": []}, max_variables=1)
    sections, fold_of, total = (
        hyopt.solve(problem, evaluations=100).sections,
        deal_folds(problem.table, 5, 0),
        0,
    )
    for held in fold_of == np.arange(5)[:, None]:
        total += held.sum() * hyopt.Rule.fit(problem_of(frame[~held]), [0, 1, 1]).evaluate(frame[held]).value
    today = sections["compare"]["today"]
    assert today["value"] == pytest.approx(total / 600) and today["cost"] == pytest.approx(0.7)
    assert today["difference"] == pytest.approx(sections["new_cases"]["value"] - today["value"])
    assert today["difference_interval"][0] > 0 and sections["compare"]["nothing"]["cost"] == 0


@pytest.fixture(scope="module")
def rule():
    return hyopt.Rule.fit(problem_of(campaign()), [1, 1, 1])


def test_an_evaluation_agrees_with_pandas(rule):
    later = campaign(800, 1)
    later.iloc[:5, -1] = None
    evaluation, later = rule.evaluate(later), later.dropna()
    predicted, bought = rule.predict(later), later.bought == "yes"
    called = predicted.call == "yes"
    utility = 10 * (called & bought) - 90 * (~called & bought) - 50 * (called & ~bought) - 1.7
    gain = utility - max([-90 * bought, 10 * bought - 50 * ~bought], key=np.mean)
    assert (evaluation.value, evaluation.gain) == pytest.approx((utility.mean(), gain.mean()))
    assert evaluation.value_interval[1] - evaluation.value == pytest.approx(1.963 * utility.sem(), rel=1e-3)
    assert evaluation.confusion().tolist() == pd.crosstab(bought, called).to_numpy().tolist()
    pairs = mannwhitneyu(predicted.probability[bought], predicted.probability[~bought]).statistic
    assert evaluation.auc == pytest.approx(pairs / bought.sum() / (~bought).sum())
    assert evaluation.dropped_rows == 5 and not evaluation.shifted


def test_shifted_variables_are_named(rule):
    later = campaign(800, 2)
    later = later.assign(age=later.age + 6, region=later.region.where(later.score > -0.5))
    assert rule.evaluate(later).shifted == ["region", "age"]
    with pytest.raises(hyopt.InputError, match=r"'maybe'.*fitted on 'yes' or 'no'"):
        rule.evaluate(later.assign(bought="maybe"))


def test_the_decision_curve_is_the_net_benefit_of_vickers_and_elkin(rule):
    later = campaign(800, 3)
    evaluation, chance, bought = rule.evaluate(later), rule.predict(later).probability, later.bought == "yes"
    curve = evaluation.to_dict()["decision_curve"]
    for t, own, of_all, gain in zip(*(curve[key] for key in list(curve)[1:]), strict=True):
        worth = np.where(bought, 1, -t / (1 - t))
        assert (own, of_all) == pytest.approx((np.mean(worth * (chance >= t)), worth.mean()))
        assert gain == pytest.approx(100 * (own - max(of_all, 0)) - 1.7)
    low, high = curve["paying_ratios"]
    inside = [
        gain for t, gain in zip(curve["threshold"], curve["gain"], strict=True) if low <= (1 - t) / t <= high
    ]
    assert low < 2 < high and min(inside) > 0 and len(inside) < len(curve["gain"])
