from functools import partial

import numpy as np
import pytest
import yaml
from scipy.stats import wilcoxon

import hyopt
from hyopt.tuning.settings import configured

RATE = hyopt.Parameters({"mutation.rate": hyopt.Real(0.01, 0.5, log=True)})
WASTEFUL = {"name": "ga", "population": 10, "mutation": {"name": "flip", "rate": 0.5}}
calls = []


def weighted(scale, maximize=True):
    def objective(x):
        calls.append(scale)
        return scale * (x @ np.arange(len(x)) + 1)

    return hyopt.Function(objective, hyopt.Bits(30), maximize=maximize)


PROBLEMS = {"small": weighted(1e-6), "unseen": weighted(1), "huge": weighted(1e9, maximize=False)}
tune = partial(hyopt.tune, WASTEFUL, RATE, PROBLEMS, runs=30, tests=8, evaluations=100, progress=False)


def test_the_winner_beats_bad_defaults_on_an_instance_that_the_race_never_saw(tmp_path):
    tuned = tune()
    assert tuned.settings["mutation.rate"] < 0.25 and "The winner beats the defaults" in str(tuned)
    assert {*tuned.runs["instance"]} == {"small", "huge"} and {*tuned.test["instance"]} == {"unseen"}
    assert len(tuned.runs) == 30 and not {*tuned.runs["seed"]} & {*tuned.test["seed"]}
    assert tuned.p_value == pytest.approx(wilcoxon(tuned.test["tuned"], tuned.test["defaults"]).pvalue)
    assert tuned.gain == pytest.approx(tuned.test["tuned"].mean() / tuned.test["defaults"].mean() - 1)

    tuned.save(path := tmp_path / "algo" / "tuned.yaml")
    first = tuned.test.iloc[0]
    for algo, value in [(yaml.safe_load(path.read_text()), first["tuned"]), (WASTEFUL, first["defaults"])]:
        assert hyopt.solve(PROBLEMS["unseen"], algo, evaluations=100, seed=int(first["seed"])).value == value
    with pytest.raises(hyopt.InputError, match="Name another"):
        tuned.save(path)


def test_a_tuning_that_was_killed_pays_only_for_what_its_file_lacks(tmp_path):
    problem = hyopt.Jump(30)
    search = partial(
        hyopt.tune, WASTEFUL, RATE, problem, runs=20, tests=2, evaluations=50, file=tmp_path / "runs"
    )
    whole, lines = search(), (tmp_path / "runs").read_text().split()
    (tmp_path / "runs").write_text("\n".join(lines[:12])[:-9])
    again = search()
    assert again.runs.equals(whole.runs) and again.test.equals(whole.test) and not again.unseen_instances
    assert len((tmp_path / "runs").read_text().split()) == len(lines) + 1
    assert not search(evaluations=300).test.equals(whole.test)


def test_another_file_is_left_as_it_is(tmp_path):
    (path := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(hyopt.InputError, match="not the file of a tuning"):
        tune(file=path)
    assert path.read_text() == "mine"


@pytest.mark.slow
def test_processes_change_nothing():
    assert tune(processes=2).runs.equals(tune().runs)


def test_a_name_applies_only_with_the_choices_that_use_it():
    point = {"algo": "sa", "population": 7, "crossover": "hux", "schedule": "geometric", "schedule.levels": 9}
    algo, used = configured(hyopt.build("algo", "ga"), PROBLEMS["small"], point)
    assert algo.schedule.levels == 9 and used.keys() == {"algo", "schedule", "schedule.levels"}
    point |= {"algo": "ga", "rates.crossover": 0.5}
    algo, used = configured(hyopt.build("algo", "ga"), PROBLEMS["small"], point)
    assert (algo.population, algo.crossover.name, algo.rates.crossover, len(used)) == (7, "hux", 0.5, 4)


def test_settings_that_are_refused_lose_the_race():
    space = hyopt.Parameters(population=hyopt.Integer(0, 4))
    tuned = hyopt.tune("ga", space, hyopt.Jump(30), runs=40, tests=2, evaluations=40)
    assert tuned.runs["population"].min() >= 2


@pytest.mark.parametrize(
    ("algo", "space", "settings", "message"),
    [
        ("ga", {"populaton": hyopt.Integer(5, 9)}, {}, "population"),
        ("ga", {"crossover": hyopt.Choice(["hux", "huxx"])}, {}, "huxx"),
        ("ga", {"crossover": hyopt.Choice(["hux", "pmx"])}, {}, "does not work on bits"),
        ("ga", {"population": hyopt.Real(5, 9)}, {}, "not valid"),
        ("sa", {"crossover": hyopt.Choice(["hux"])}, {}, "uses no crossover"),
        ("auto", {"population": hyopt.Integer(5, 9)}, {}, "Name a method"),
        ("ga", {"population": hyopt.Integer(5, 9)}, {"unseen": 3}, "leaves none"),
        ("ga", {"population": hyopt.Integer(5, 9)}, {"runs": 3}, "runs=3"),
        ("ga", {"population": hyopt.Integer(5, 9)}, {"evaluation": 3}, "evaluations"),
    ],
)
def test_bad_input_is_refused_before_any_run(algo, space, settings, message):
    calls.clear()
    with pytest.raises(hyopt.InputError, match=message):
        hyopt.tune(algo, hyopt.Parameters(space), PROBLEMS, **settings)
    assert not calls
