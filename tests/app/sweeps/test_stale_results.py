"""After the user's code or its data have changed, old values are never passed off as new."""

import sys
from pathlib import Path

import pytest

FUNCTION = ["problem=function", "problem.objective=obj.py:f", "problem.n=6", "algo=random", "tracking=none"]
FUNCTION += ["budget.limit=20"]
OBJECTIVE = """
from pathlib import Path

import helper_of_obj


class Scale:
    factor = 1


def f(x):
    return float(x.sum() * Scale.factor * helper_of_obj.FACTOR * int(Path("factor.txt").read_text()))
"""
CHANGES = {"obj.py": ("= 1", "= -10"), "helper_of_obj.py": ("= 1", "= -10"), "factor.txt": ("1", "-10")}


@pytest.fixture
def edit(project):
    for name, text in {"obj.py": OBJECTIVE, "helper_of_obj.py": "FACTOR = 1", "factor.txt": "1"}.items():
        Path(name).write_text(text)

    def forget():
        for module in ("obj", "helper_of_obj"):
            sys.modules.pop(module, None)

    def edit(name, old, new):
        Path(name).write_text(Path(name).read_text().replace(old, new))
        forget()

    yield edit
    forget()


@pytest.mark.parametrize("name", CHANGES)
def test_a_sweep_starts_afresh(project, edit, name):
    project.hyopt("-m", *FUNCTION)
    assert "already done" in project.hyopt("-m", *FUNCTION).err
    edit(name, *CHANGES[name])
    status, _, err = project.hyopt("-m", *FUNCTION)
    assert status == 0 and "already done" not in err
    assert sorted(record["best"]["value"] > 0 for record in project.records()) == [False, True]
    assert "already done" in project.hyopt("-m", *FUNCTION).err


@pytest.mark.parametrize("place", ["sweep=mine", "hydra.sweep.dir=outputs/mine"])
@pytest.mark.parametrize("name", CHANGES)
def test_a_named_sweep_is_refused(project, edit, name, place):
    project.hyopt("-m", *FUNCTION, place)
    before = project.records()
    edit(name, *CHANGES[name])
    status, _, err = project.hyopt("-m", *FUNCTION, place)
    assert status == 1 and "out of date" in err
    assert project.records() == before


def test_a_named_sweep_sees_a_change_in_a_plugins_algorithm(project):
    project.guess("-m", "tracking=none", "sweep=mine")
    project.edit_plugin("draws < self", "draws > self")
    status, _, err = project.guess("-m", "tracking=none", "sweep=mine")
    assert status == 1 and "plugin.py has changed" in err


@pytest.mark.parametrize("words", [[], ["budget.limit=40"]])
@pytest.mark.parametrize("name", CHANGES)
def test_resuming_is_refused(project, edit, name, words):
    project.hyopt(*FUNCTION, "hydra.run.dir=run")
    edit(name, *CHANGES[name])
    status, _, err = project.hyopt("resume=run", *words)
    assert status == 1 and "no longer gives" in err


def test_a_noisy_objective_is_scored_again_too(project, edit):
    edit("obj.py", "def f(x):\n    return ", "def f(x, rng):\n    return rng.normal() + ")
    words = ["-m", *FUNCTION, "budget.limit=200", "problem.noisy=true", "sweep=mine"]
    project.hyopt(*words)
    assert "already done" in project.hyopt(*words).err
    edit("factor.txt", "1", "2")
    assert "out of date" in project.hyopt(*words).err


def test_an_objective_that_was_only_wrapped_in_try_goes_on(project, edit):
    project.hyopt(*FUNCTION, "hydra.run.dir=run")
    edit("obj.py", "    return float(", "    try:\n        return float(")
    edit("obj.py", "read_text()))\n", "read_text()))\n    except ValueError:\n        return 0.0\n")
    assert project.hyopt("resume=run", "budget.limit=40").status == 0
    assert project.records("run")[0]["spent"]["evaluations"] == 40
