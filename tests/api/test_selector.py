import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

from hyopt import CostAwareSelector, InputError, Payoff

PAYOFF = Payoff(false_negative=-100, false_positive=-60)
COSTS = {"age": 2, "marker": 1, "site": 0.5, "smoker": 2, "lab": 2}


@pytest.mark.filterwarnings("ignore:No features were selected")
@parametrize_with_checks([CostAwareSelector(evaluations=100)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:No features were selected")
def test_column_names_are_checked():
    check_dataframe_column_names_consistency("CostAwareSelector", CostAwareSelector(evaluations=100))


def test_a_frame_keeps_its_names_and_types(patients):
    X, y = patients.drop(columns="died").set_index(patients.index[::-1]), patients.died
    selector = CostAwareSelector(COSTS, PAYOFF, evaluations=1000).set_output(transform="pandas")
    assert selector.fit_transform(X, y).equals(X[["marker", "site"]])
    assert selector.get_feature_names_out().tolist() == selector.rule_.names == ["marker", "site"]


def test_an_array_in_a_pipeline(patients):
    X = patients[["age", "marker"]].to_numpy()
    pipeline = make_pipeline(CostAwareSelector([5, 1], PAYOFF, evaluations=200), LogisticRegression())
    assert cross_val_score(pipeline, X, patients.died, cv=3).mean() > 0.72
    assert pipeline.fit(X, patients.died)[0].get_support().tolist() == [False, True]


def test_groups_and_outer_folds_reach_the_search(patients):
    X, y = patients.drop(columns="died"), patients.died
    selector = CostAwareSelector(COSTS, PAYOFF, evaluations=200, outer_folds=3)
    assert selector.fit(X, y, groups=np.arange(300) // 3).result_.sections["new_cases"]["gain"] > 0
    with pytest.raises(InputError, match="Too few clusters"):
        selector.fit(X, y, groups=np.zeros(300))


def test_nothing_is_guessed(patients):
    X, y = patients.drop(columns="died"), patients.died
    with pytest.raises(InputError, match="need a payoff"):
        CostAwareSelector(COSTS).fit(X, y)
    with pytest.raises(InputError, match="Set positive"):
        CostAwareSelector().fit(X, np.where(y, "dead", "living"))
    with pytest.raises(InputError, match="gives away"):
        CostAwareSelector().fit(patients, y)
