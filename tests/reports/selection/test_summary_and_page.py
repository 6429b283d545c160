import csv
import io
import re

import numpy as np
import pandas as pd
import pytest
from rich.console import Console

import hyopt
from hyopt import Payoff, VariableSelection
from hyopt.analysis.selection.recommendation import decide
from hyopt.reports.selection.page import files
from hyopt.reports.selection.predictions import describe_predictions, predictions_csv
from hyopt.reports.selection.terminal import summary

PAYOFF = Payoff(false_negative=-18, false_positive=-2)


def search(problem, fold=None):
    return hyopt.solve(problem, evaluations=400, rescore=10, threads=1)


def decision_on(frame, folds=0, payoff=PAYOFF, **options):
    problem = VariableSelection(frame, "died", payoff=payoff, **options)
    return decide(problem, search(problem), search, folds, explore=True)


def printed(decision):
    console = Console(file=io.StringIO(), width=300)
    console.print(summary(decision))
    return console.file.getvalue()


def test_names_stay_text_everywhere_and_no_row_is_shown(patients):
    names = {"marker": "=SUM(A1)", "site": "<b>[red]$x^$", "age": "\x1b[2Jage"}
    frame = patients.rename(columns=names).assign(person=[f"secret{n}" for n in range(300)])
    decision = decision_on(frame, 2, cluster="person", require=list(names.values()))
    made, text = files(decision), printed(decision)
    page = made["report.html"].decode()
    assert "&lt;b&gt;[red]$x^$" in page
    assert "<b>[red]" not in page
    assert "<b>[red]$x^$" in text
    assert "\x1b" not in text
    assert "'=SUM(A1)" in [row[0] for row in csv.reader(made["coefficients.csv"].decode().splitlines())]
    assert "secret" not in page + text + decision.rule.to_json() + str(decision.sections())
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data"] * 3


def test_the_summary_leads_with_new_cases_and_says_how_columns_were_read(patients):
    text = printed(decision_on(patients, 2, costs={"marker": 0.01, "site": 0.01, "lab": 5}))
    assert text.index("For new cases") < text.index("On these rows")
    assert "break-even threshold is 0.1." in text
    assert f"marker, lab ({patients.lab.isna().sum()} missing)" in text
    assert "site (3 levels)" in text
    assert re.search(r"no cost listed\) +age, smoker", text)


def test_collecting_nothing_wins_and_still_predicts(patients):
    decision = decision_on(patients, costs=dict.fromkeys(["age", "marker", "site"], 1000))
    assert "Collect nothing" in files(decision)["report.html"].decode()
    assert "Call every case positive" in printed(decision)
    assert decision.rule.predict(pd.DataFrame({"other": [1, 2]})).call.tolist() == [1, 1]


def test_a_rare_outcome_above_the_break_even_threshold_calls_everyone_positive():
    frame = pd.DataFrame({"x": np.arange(2000) % 7, "died": np.arange(2000) < 10})
    decision = decision_on(frame, payoff=Payoff(false_negative=-499, false_positive=-1), costs={"x": 9})
    assert decision.rule.cutoff == pytest.approx(0.002)
    assert decision.rule.predict(frame).call.unique().tolist() == [True]


def test_too_few_clusters_for_folds_still_give_a_report(patients):
    decision = decision_on(patients.assign(ward=np.arange(300) % 2), 5, cluster="ward")
    assert "Too few clusters" in files(decision)["report.html"].decode()


def test_predictions_name_their_rows_and_count_unseen_levels(patients):
    rule = decision_on(patients, costs={"site": 0}, require="site").rule
    frame = pd.DataFrame({"who": ["=1+1", "b"], "site": ["Moon", "North"]})
    predictions = rule.predict(frame)
    rows = list(csv.reader(predictions_csv(frame, predictions, ["who"]).decode().splitlines()))
    assert [row[:2] + row[5:6] for row in rows] == [
        ["row", "who", "unseen_levels"],
        ["1", "'=1+1", "1"],
        ["2", "b", "0"],
    ]
    assert describe_predictions(rule, frame, predictions)[0]["unseen_levels"] == {"site": 1}
