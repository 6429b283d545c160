import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

from hyopt import CostAwareClassifier, InputError, Payoff

PAYOFF = Payoff(true_positive=5, false_negative=-100, false_positive=-10)
COSTS = {"age": 2, "marker": 0.25, "site": 0.125, "smoker": 2, "lab": 2}


def classifier(costs=COSTS, **options):
    return CostAwareClassifier(costs=costs, payoff=PAYOFF, evaluations=200, **options)


@parametrize_with_checks([CostAwareClassifier(evaluations=30)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_column_names_are_checked():
    check_dataframe_column_names_consistency("CostAwareClassifier", CostAwareClassifier(evaluations=30))


@pytest.mark.parametrize(
    ("labels", "positive"), [((0, 1), None), ((False, True), None), (("well", "ill"), "ill")]
)
def test_it_makes_the_rules_calls_and_scores_their_utility(patients, labels, positive):
    X, y = patients.drop(columns="died"), np.array(labels)[patients.died]
    model = classifier(positive=positive, require="marker").fit(X, y)
    by_rule, calls = model.rule_.predict(X), model.predict(X)
    assert (calls == by_rule.call).all() and calls.dtype == y.dtype
    assert ((by_rule.probability < 0.5) & (calls == labels[1])).sum() > 30
    column = model.classes_.tolist().index(labels[1])
    assert model.predict_proba(X)[:, column] == pytest.approx(by_rule.probability.to_numpy())
    cost = sum(COSTS[name] for name in model.rule_.names)
    assert model.score(X, y) == pytest.approx(
        PAYOFF.matrix[patients.died, 1 * (calls == labels[1])].mean() - cost
    )


def test_a_case_control_sample_is_scored_for_its_population(patients):
    X, y = patients.drop(columns="died"), patients.died
    model = classifier(dict.fromkeys(COSTS, 1000), prevalence=0.01).fit(X, y)
    assert model.score(X, y) == pytest.approx(0.01 * PAYOFF.false_negative)


def test_a_grid_search_survives_collecting_nothing(patients):
    X, y = patients.drop(columns="died"), patients.died
    grid = {"costs": [dict.fromkeys(COSTS, 1000), COSTS]}
    payoff = Payoff(false_negative=-100, false_positive=-60)  # No constant call comes near the best.
    search = GridSearchCV(classifier().set_params(payoff=payoff), grid, cv=2, error_score="raise").fit(X, y)
    nothing, something = search.cv_results_["mean_test_score"]
    assert nothing == pytest.approx(payoff.matrix[y, 0].mean()) and something > nothing + 5


def test_a_row_without_any_value_gets_no_call(patients):
    model = classifier({"marker": 0}, require="marker").fit(patients[["marker"]], patients.died)
    with pytest.raises(InputError, match="Row 3 lacks every chosen column"):
        model.predict(patients[["marker"]].mask(patients[["marker"]].index.to_frame().eq(2).to_numpy()))
