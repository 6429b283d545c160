import csv
import io
import re

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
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


def page_of(decision):
    return BeautifulSoup(files(decision)["report.html"], "html.parser")


def rows_of(page, first_column):
    table = next(table for table in page("table") if table.th.text == first_column)
    return [[cell.text for cell in row("td")] for row in table("tr")[1:]]


def test_one_subset_has_one_value_and_no_point_beats_the_frontier(patients):
    decision = decision_on(patients, costs=dict.fromkeys(["age", "marker", "site", "smoker", "lab"], 0.05))
    survey, page, text = decision.survey, page_of(decision), printed(decision)
    values = {tuple(subset): value for subset, value in zip(survey.subsets, survey.utilities, strict=True)}
    for candidate in decision.result.top:
        assert values[tuple(candidate.solution)] == pytest.approx(candidate.value)
    assert values[0, 0, 0, 0, 0] == pytest.approx(decision.sections()["baselines"]["nothing"]["value"])

    best = f"{decision.result.value:.2f}"
    assert rows_of(page, "On these rows")[0][1].startswith(best)
    assert page.select_one("details tr.mark")("td")[2].text == best
    assert all(cell in text for row in rows_of(page, "On these rows") for cell in row)
    edge = survey.frontier()
    for cost, benefit in zip(survey.costs, survey.benefits, strict=True):
        assert benefit <= survey.benefits[edge][survey.costs[edge] <= cost + 1e-9].max()


def test_many_names_stay_out_of_the_headline_and_a_comma_splits_none(patients):
    names = {"marker": "marker, fasting", "site": "s" * 87}
    decision = decision_on(patients.rename(columns=names), require=[*names.values(), "age"])
    page = page_of(decision)
    assert "marker" not in page.h1.find_next("p").text
    assert [item.text for item in page.select(".names li")] == decision.rule.names
    assert all(re.fullmatch(r"best( [-+] \w+)+", row[3]) for row in rows_of(page, "On these rows")[1:-2])
    assert 'age, "marker, fasting", sss' in printed(decision)


@pytest.mark.parametrize(("capacity", "said"), [(0.1, "more would qualify"), (0.99, "which is enough")])
def test_the_summary_says_whether_the_capacity_binds(patients, capacity, said):
    text = printed(decision_on(patients, 2, capacity=capacity, costs={"marker": 0.01}))
    assert said in text
    assert f"calling a random {capacity:.0%} positive" in text


def test_payoff_columns_weights_and_lists_are_told_in_both_places(patients):
    frame = patients.assign(loss=patients.age / 3, w=np.arange(300) % 4)
    payoff, costs = Payoff(false_negative="-loss", false_positive=-9), {"marker": 0.01, "smoker": 0.01}
    decision = decision_on(frame, 2, payoff, costs=costs, weight="w", compare={"today": ["smoker"]})
    lead = decision.sections()["compare"]["today"]["difference"]
    for text in (printed(decision), page_of(decision).text):
        assert "weighted by w; 75 rows dropped for having no outcome or a weight of 0" in text
        assert "its own threshold, which follows from its loss" in text
        assert f'better than "today": {lead:+.2f}' in text
        assert "assumes that new cases are like these" in text


@pytest.mark.parametrize("drifts", [False, True])
def test_periods_are_shown_and_only_a_real_drift_is_named(patients, drifts):
    frame = patients.assign(day=np.arange(300), died=patients.died | (drifts & (np.arange(300) > 220)))
    decision = decision_on(frame, 2, costs={"marker": 0.01}, time="day")
    page, text = page_of(decision), printed(decision)
    assert [row[:2] for row in rows_of(page, "Period")] == [["100 to 199", "100"], ["200 to 299", "100"]]
    assert "training on earlier rows and scoring later ones" in text
    assert "like these" not in text
    assert ("change over time" in text) == ("change over time" in page.text) == drifts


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
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}


def test_the_summary_leads_with_new_cases_and_says_how_columns_were_read(patients):
    text = printed(decision_on(patients, 2, costs={"marker": 0.01, "site": 0.01, "lab": 5}))
    assert text.index("For new cases") < text.index("On these rows")
    assert re.search(r"0\.1, the payoffs' break-even threshold|break-even threshold is 0\.1\.", text)
    assert f"marker, lab ({patients.lab.isna().sum()} missing)" in text
    assert "site (3 levels)" in text
    assert re.search(r"no cost listed\) +age, smoker", text)


def test_collecting_nothing_wins_and_still_predicts(patients):
    decision = decision_on(patients, costs=dict.fromkeys(["age", "marker", "site"], 1000))
    page = page_of(decision)
    assert page.h1.find_next("p").b.text.startswith("Collect nothing")
    assert not {"The rule", "Held-out calls and calibration"} & {heading.text for heading in page("h2")}
    assert all(table.td for table in page("table"))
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


def test_predictions_say_what_decided_the_calls(patients):
    frame, payoff = patients.assign(loss=patients.age), Payoff(false_negative="-loss", false_positive=-9)
    problem = VariableSelection(frame, "died", payoff=payoff, costs={"marker": 0}, capacity=0.1)
    rule = hyopt.Rule.fit(problem, [1])
    many, few = (
        " ".join(describe_predictions(rule, rows, rule.predict(rows))[1]) for rows in (frame, frame[:3])
    )
    assert "30 are called died = 1, each at the threshold that follows from its loss." in many
    assert "At most 10% of this file's cases" in many
    assert "no room for a call" in few
