from pathlib import Path

import pytest

TUNE = [
    *["task=tune", "task.runs=20", "task.tests=3", "problem=onemax", "problem.n=20,30,40", "algo=ga"],
    *["budget=evaluations", "budget.limit=100", "task.space.population={integer:[4,20]}"],
    *["task.space.mutation={choice:[flip,swap]}", "task.space.mutation.rate={real:[0,0.2]}"],
]


def race(folder):
    return Path(folder, "race.csv").read_text()


def test_the_winner_is_logged_and_runs_as_a_preset(tracked):
    ended = tracked.hyopt(*TUNE, "hydra.run.dir=tuning")
    assert ended.status == 0 and "--config-dir tuning/presets" in ended.out
    assert race("tuning").startswith("population,mutation,mutation.rate,instance") and "n=30" not in race(
        "tuning"
    )
    (logged,) = tracked.logged()
    assert {"gain", "p_value", "wins"} <= logged.data.metrics.keys()
    shown = tracked.hyopt("--config-dir", "tuning/presets", "problem=onemax", "algo=tuned", "--cfg", "job")
    assert f"population: {logged.data.params['tuned.population']}\n" in shown.out


def test_an_interrupted_tuning_resumes_to_the_same_race(project, monkeypatch):
    from hyopt.tuning import tuner

    project.hyopt(*TUNE, "tracking=none", "hydra.run.dir=whole")
    best_value, runs = tuner._best_value, []

    def counted(*arguments):
        runs.append(arguments)
        if len(runs) == 12:
            raise KeyboardInterrupt
        return best_value(*arguments)

    monkeypatch.setattr(tuner, "_best_value", counted)
    assert project.hyopt(*TUNE, "tracking=none", "hydra.run.dir=cut").status == 130
    assert project.hyopt("resume=cut").status == 0
    assert race("cut") == race("whole") and len(runs) <= 20 + 2 * 3 + 1


@pytest.mark.slow
def test_a_launcher_gives_the_same_race(project):
    project.hyopt(*TUNE, "tracking=none", "hydra.run.dir=here")
    launched = project.hyopt(*TUNE, "tracking=none", "hydra.run.dir=there", "hydra/launcher=joblib")
    assert launched.status == 0 and race("there") == race("here") and not Path("there/.jobs").exists()


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("crossover=hux,uniform", "one crossover"),
        ("repeats=3", "task.runs"),
        ("task.space.size=3", "must be a Real"),
    ],
)
def test_bad_input_leaves_nothing_behind(project, word, message):
    ended = project.hyopt(*TUNE, "tracking=none", "hydra.run.dir=tuning", word)
    assert ended.status == 1 and message in ended.err and not Path("tuning").exists()
