"""A result's report, and what a notebook shows."""

import pickle

import pytest
from bs4 import BeautifulSoup

import hyopt

PAYOFF = hyopt.Payoff(false_negative=-100, false_positive=-60)
MARKUP = "<script>marker"


def text_of(html):
    page = BeautifulSoup(html, "html.parser")
    assert not page.script
    return page.text


@pytest.fixture
def frame(patients):
    return patients.rename(columns={"marker": MARKUP})


def test_a_selection_reports_the_answer_that_it_holds(frame, tmp_path):
    problem = hyopt.VariableSelection(frame, "died", costs={MARKUP: 1, "lab": 9}, payoff=PAYOFF)
    result = hyopt.solve(problem, evaluations=100, outer_folds=2, threads=1)
    page = text_of(result.report(tmp_path / "new" / "report.html").read_bytes())
    assert f"Collect 1 of 2 variables, at 1.00 a case: {MARKUP}." in page
    assert f"gain of {result.sections['new_cases']['gain']:.2f} a case" in page
    assert f"{result.value:.2f} ±" in page
    assert "problem." not in page.replace("of the problem", "")

    rule = hyopt.Rule.fit(problem, result.solution)
    evaluation = rule.evaluate(frame.assign(**{MARKUP: frame[MARKUP] + 300}))
    figures = [(result, result.value), (rule, rule.cutoff), (evaluation, evaluation.gain)]
    for shown, figure in figures:
        assert MARKUP in (text := text_of(shown._repr_html_()))
        assert f"{figure:.6g}" in text


def test_an_estimator_reports_but_is_saved_without_its_table(frame, tmp_path):
    model = hyopt.CostAwareClassifier({MARKUP: 1}, PAYOFF, evaluations=50, threads=1)
    model.fit(frame.drop(columns="died"), frame.died)
    assert "Ask for one with outer_folds=5" in text_of(model.result_.report(tmp_path / "a.html").read_bytes())
    saved = pickle.dumps(model)
    assert frame[MARKUP].to_numpy()[:2].tobytes() not in saved
    assert b"VariableSelection" not in saved
    with pytest.raises(hyopt.InputError, match="holds no table"):
        pickle.loads(saved).result_.report(tmp_path / "b.html")


def test_any_result_reports_also_after_saving(tmp_path):
    space = hyopt.Parameters(kind=hyopt.Choice([MARKUP, "other"]))
    result = hyopt.maximize(lambda point: len(point["kind"]), space, "random", evaluations=20)
    page = pickle.loads(pickle.dumps(result)).report(tmp_path / "report.html").read_bytes()
    for text in map(text_of, (page, result._repr_html_())):
        assert f"Best value: {len(MARKUP)}" in text
        assert MARKUP in text
    with pytest.raises(hyopt.InputError, match="Cannot write"):
        result.report(tmp_path / "report.html" / "inside.html")
