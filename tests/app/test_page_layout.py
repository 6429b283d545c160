"""Each kind of page in a real browser, on a desktop and on a phone."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import hyopt
from hyopt.reports.page import figure, image, render

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
WIDTHS = (1280, 390)
LONG = "Q17_how_satisfied_were_you_with_the_handling_of_your_most_recent_complaint_on_the_phone"
TABLE = ["problem=table", "problem.data=cases.csv", "problem.outcome=left", "problem.costs=costs.csv"]
TABLE += ["problem.payoff.false_positive=-1000", "problem.outer_folds=2", "budget.limit=300", "tracking=none"]
_QUIET = [
    "disable-gpu",
    "disable-background-networking",
    "disable-component-update",
    "disable-sync",
    "no-first-run",
]

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not BROWSER, reason="Chromium is not on the PATH")]


def faults(pages, folder):
    """What is cut off or too small, for each page and width that has any."""
    script = Path(__file__).with_name("layout_faults.js").read_text("utf-8")
    arguments = json.dumps([pages, WIDTHS]).replace("<", r"\u003c")
    harness = folder / "harness.html"
    harness.write_text(
        f'<meta charset="utf-8"><body><script>{script}report(...{arguments})</script>', "utf-8"
    )
    options = [
        "headless",
        *_QUIET,
        f"user-data-dir={folder / 'profile'}",
        "virtual-time-budget=60000",
        "dump-dom",
    ]
    # Chromium has no sandbox for root.
    options += ["no-sandbox"] * (os.name == "posix" and os.geteuid() == 0)
    command = [BROWSER, *(f"--{option}" for option in options), harness.as_uri()]
    shown = subprocess.run(command, capture_output=True, check=True, timeout=300).stdout
    found = json.loads(BeautifulSoup(shown, "html.parser").body.text)
    assert len(found) == len(pages) * len(WIDTHS)
    return {place: each for place, each in found.items() if each}


def write_cases():
    """36 variables that all matter, with a long name, commas, gaps, a skew and dates."""
    rng, rows = np.random.default_rng(0), 1500
    names = [LONG, "income, household, net", *(f"questionnaire item {number}" for number in range(34))]
    frame = pd.DataFrame(rng.normal(size=(rows, 36)), columns=names)
    frame["left"] = frame.sum(axis=1) + rng.logistic(size=rows) > 0
    frame[LONG] = np.exp(2 * frame[LONG]).mask(rng.random(rows) < 0.1)
    frame.assign(day=pd.date_range("2020", periods=rows), revenue=rng.uniform(500, 9000, rows)).to_csv(
        "cases.csv"
    )
    costs = pd.DataFrame({"variable": names, "cost": rng.uniform(0.1, 2, 36)})
    costs.to_csv("costs.csv", index=False)
    costs.assign(cost=1e6).to_csv("dear.csv", index=False)


def test_no_page_overflows_or_clips_its_text(tracked):
    def report(*words):
        ended = tracked.hyopt(*words)
        assert ended.status == 0, ended.err
        return Path(ended.out.partition("Report: ")[2].splitlines()[0])

    write_cases()
    plain = [*TABLE, "problem.payoff.false_negative=-3000"]
    differing = ["problem.payoff.false_negative=-revenue", "problem.capacity=0.3", "problem.time=day"]
    paths = {
        "selection": report(*plain),
        "stages": report(*TABLE, *differing, "problem.stages=3", f"problem.compare={{{LONG}:[{LONG}]}}"),
        "nothing": report(*plain[:3], *plain[4:], "problem.costs=dear.csv"),
        "passage": report("task=passage_paper", "task.runs=2", "tracking=none"),
        "result": hyopt.maximize(sum, hyopt.Bits(300), "random", evaluations=200).report("result.html"),
    }
    paths["evaluation"] = report(
        "task=evaluate", f"task.rule={paths['stages'].parent}", "task.data=cases.csv"
    )
    tracked.guess("-m", "leap.rate=0.05,0.5", "algo.batch=5,10", "repeats=6")
    paths["comparison"] = report("task=compare")
    pages = {name: path.read_text("utf-8") for name, path in paths.items()}
    assert 'class="flow"' in pages["stages"]
    assert "Collect nothing:" in pages["nothing"]
    assert faults(pages, tracked.folder) == {}


def test_the_check_finds_each_kind_of_fault(tmp_path):
    with figure(9) as drawing:
        drawing.subplots()
        small = image(drawing, "")
    with figure() as drawing:
        drawing.text(0.9, 0.5, "beyond the edge")
        clipped = image(drawing, "")
    bodies = {
        "wide": f'<p style="white-space: nowrap">{LONG}</p>',
        "cut": f'<div class="table"><table><tr><td class="num">{LONG}</td></tr></table></div>',
        "small": small,
        "clipped": clipped,
        "sound": f"<p>{LONG}</p>",
    }
    pages = {
        name: render("page.html").decode().replace("<body>", f"<body>{body}") for name, body in bodies.items()
    }
    found = {place: each[0].partition(":")[0] for place, each in faults(pages, tmp_path).items()}
    assert found == {
        "wide at 390": "overflow of <html>",
        "cut at 390": "overflow of <div>",
        "small at 390": "too small in a figure",
        "clipped at 1280": "clipped in a figure",
        "clipped at 390": "clipped in a figure",
    }
