import re
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

import hyopt
from hyopt.app.config.compose import Composer
from hyopt.app.config.overrides import as_typed
from hyopt.app.generate import ROOT, generated_files
from hyopt.app.tracking import secrets
from hyopt.core import registry


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("algo=tabuu", "Did you mean tabu"),
        ("algo=ga crossover=hxu", "Did you mean hux"),
        ("algo=ga crosover=hux", "Did you mean crossover"),
        ("algo=ga algo.popluation=5", "Did you mean population"),
        ("+experiment=fouskakis", "Did you mean fouskakis_draper"),
        ("-m hydra/launcher=jobib", "Did you mean joblib"),
        ("-m algo=ga,sa crossover=hux,nothing", "Unknown crossover 'nothing'"),
        ("algo=sa crossover=hux", "crossover=hux is not used by algo=sa"),
        ("algo=ga schedule.start=2", "schedule.start=2 is not used by algo=ga"),
        ("algo=sa algo.population=50", "algo.population=50 is not used by algo=sa"),
        ("-m algo=sa,tabu crossover=hux,uniform", "is not used by algo=sa or algo=tabu"),
        ("algo=sa noise=fixed", "noise=fixed is not used"),
        ("task=sync", "problem=onemax is not used by task=sync"),
        ("budget.limit=-3", "budget.limit=-3 is not valid"),
        ("seed=-1", "seed=-1 is not valid"),
        ("repeats=0", "repeats=0 is not valid"),
        ("hydra.job.chdir=true", "does not support hydra.job.chdir"),
        ("seed=0,1", "Add -m"),
        ("hydra/launcher=joblib", "Add -m"),
        ("-m seed=range(100000) threads=range(1,100)", "over 1,000,000 combinations"),
        ("algo", "key=value"),
        ("--algo=ga", "no flag --algo=ga"),
        ("start=[1,0", "Cannot read"),
        ("start=[1,0]", "start must give"),
        ("plugins=absent.py", "absent.py does not exist"),
        ("plugins=absent", "absent cannot be imported"),
        ("resume=absent", "not a run's folder"),
        ("tracking.uri=./mlruns", "is no store"),
        ("--config-dir absent", "does not exist"),
    ],
)
def test_bad_commands_get_one_clear_error_and_leave_no_run(project, words, message):
    status, out, err = project.hyopt("problem=onemax", *words.split())
    assert status == 1
    assert message in err
    assert len(err.splitlines()) == 1
    assert not out
    assert not [path for path in Path("outputs").rglob("*") if path.is_file()]


def test_conf_and_the_component_reference_are_current(project):
    files = generated_files()
    stale = [
        path.name for path, text in files.items() if not path.exists() or path.read_text("utf-8") != text
    ]
    options = {path for group in registry.groups() for path in ROOT.glob(f"conf/{group}/*.yaml")}
    assert not stale and options <= files.keys(), "Run `make generate`."


def test_conf_shows_every_default_but_sets_none(project):
    composer = Composer([])
    for group in registry.groups():
        for name, kind in registry.choices(group).items():
            if kind.__module__.startswith("hyopt."):
                written = yaml.safe_load((ROOT / "conf" / group / f"{name}.yaml").read_bytes())
                assert written.keys() == {"name", *kind.model_fields}
                assert all(field.description for field in kind.model_fields.values())
                assert composer.config([as_typed(f"{group}={name}")])[group] == {"name": name}
                if "???" not in written.values():
                    assert registry.build(group, written).settings() == kind().settings()


def test_a_copy_of_a_file_of_conf_can_be_edited(project):
    Path("my/algo").mkdir(parents=True)
    text = (ROOT / "conf/algo/ga.yaml").read_text("utf-8")
    Path("my/algo/ga.yaml").write_text(re.sub(r"(?m)^population: \w+", "population: 17", text), "utf-8")
    shown = project.hyopt("problem=onemax", "algo=ga", "--config-dir", "my", "--cfg", "job").out
    assert yaml.safe_load(shown)["algo"]["population"] == 17


def test_cfg_job_shows_what_a_run_then_has(project):
    words = ["tracking=none", "leap.rate=1", "seed=4"]
    shown = yaml.safe_load(project.guess(*words, "--cfg", "job").out)
    assert not Path("outputs").exists()
    project.guess(*words)
    (record,) = project.records()
    assert shown["leap"] == {"name": "even", "rate": 1.0} and shown["seed"] == 4
    assert shown["algo"] | {"leap": shown["leap"]} == record["settings"]["algo"]
    assert shown["budget"] == record["settings"]["budget"]
    swept = yaml.safe_load_all(project.guess("-m", "leap=even,sparse", "--cfg", "job").out)
    assert [each["leap"]["rate"] for each in swept] == [0.5, 0.2]


@pytest.mark.parametrize("word", ["algo.bacth=5", "leap.spare=1", "algo.batch=many", "sede=1"])
@pytest.mark.parametrize("mode", [[], ["-m"]])
def test_cfg_job_refuses_what_a_run_would(project, word, mode):
    status, out, err = project.guess(*mode, word, "--cfg", "job")
    assert (status, out, err) == project.guess(*mode, word) and status == 1


def test_help_shows_choices_examples_and_the_settings_of_a_choice(project):
    overview = project.hyopt("plugins=plugin", "--help").out
    for words in ("algo=ga crossover=hux", "pneumonia14", "guess", "even, sparse", "repeats"):
        assert words in overview
    assert "algo.population" in project.hyopt("algo=ga", "--help").out


def test_settings_need_no_plus_and_go_on_top_of_what_the_algorithm_picks(project):
    assert project.guess("tracking=none", "leap.rate=1", "algo.batch=7", "+top_k=3").status == 0
    (record,) = project.records()
    assert record["settings"]["algo"] == {"name": "guess", "batch": 7, "leap": {"name": "even", "rate": 1.0}}
    assert record["best"]["value"] == 2**16 - 1


def test_users_config_files_compose_and_typed_overrides_win(project):
    files = {
        "leap/thin.yaml": "name: sparse\nrate: 0.05\nspare: 4",
        "experiment/mine.yaml": "# @package _global_\ndefaults: [{override /leap: thin}]\n"
        "seed: 5\nleap: {spare: '${seed}'}",
    }
    for name, text in files.items():
        Path("my", name).parent.mkdir(parents=True)
        Path("my", name).write_text(text)
    common = ["tracking=none", "--config-dir", "my"]
    for words in (["leap=thin"], ["+experiment=mine", "seed=6"], ["+experiment=mine", "leap=even"]):
        assert project.guess(*common, *words).status == 0
    assert [record["settings"]["algo"]["leap"] for record in project.records()] == [
        {"name": "sparse", "rate": 0.05, "spare": 4},
        {"name": "sparse", "rate": 0.05, "spare": 6},
        {"name": "even", "rate": 0.5},
    ]


@given(name=st.text("aé 中=()[]~'\\,:#&!-.", min_size=1, max_size=8))
@example(name="\\=")
@example(name="\\\\")
def test_files_need_no_quotes(tmp_path_factory, name):
    (path := tmp_path_factory.getbasetemp() / f"{name}x.csv").touch()
    assert as_typed(f"problem.data={path}").value() == str(path)


@given(st.text("aé 中=()~'#&!-.", min_size=1, max_size=8))
def test_new_paths_need_no_quotes(name):
    assert as_typed(f"outputs=/data/{name}x").value() == f"/data/{name}x"


def test_a_backslash_escapes_where_no_file_has_the_name():
    assert as_typed(r"problem.data=/data/a\=b\,c.csv").value() == "/data/a=b,c.csv"


def test_accents_work_in_lists_and_sweeps():
    assert as_typed("problem.exclude=[âge,poids (kg)]").value() == ["âge", "poids (kg)"]
    assert [str(each.text) for each in as_typed("problem.outcome=décès,survie").sweep_iterator()] == [
        "décès",
        "survie",
    ]


@given(st.text("pP4@/:%#,=${'", min_size=1, max_size=8))
def test_any_password_is_masked(password):
    assert secrets.masked(f"postgresql://me:{password}@host:5432/db") == "postgresql://me:***@host:5432/db"
    assert secrets.masked(f"postgresql://host/db?password={password}&a=b").endswith("password=***&a=b")


@pytest.mark.parametrize("name", ["2027_01_04", "1.10", "007", "1e3", "2027"])
def test_names_that_look_like_numbers_stay_as_typed(project, name):
    assert project.guess("-m", "tracking=none", f"sweep={name}", f"outputs={name}").status == 0
    assert Path(name, "sweeps", name).is_dir()
    assert project.guess("tracking=none", f"hydra.run.dir={name}0").status == 0
    assert "already finished" in project.hyopt(f"resume={name}0").out


def test_only_settings_that_take_text_keep_it(project):
    words = ["problem.outcome=1.10", "problem.exclude=[007,'a,1',b,1_0]", "problem.max_cost=1.10"]
    shown = Composer([*map(as_typed, ["problem=table", *words, "problem.costs=null"])]).shared
    exclude = ["007", "a,1", "b", "1_0"]
    assert shown["problem"] == {
        "name": "table",
        "outcome": "1.10",
        "exclude": exclude,
        "max_cost": 1.1,
        "costs": None,
    }


def test_a_files_name_is_no_interpolation(project):
    Path("d${x}.txt").write_text("3 2\n1 2 5\n2 3 7\n")
    words = ["problem=maxcut", "problem.file=d${x}.txt", "algo=random", "budget.limit=4", "tracking=none"]
    assert project.hyopt(*words, "hydra.run.dir=run").status == 0
    assert project.hyopt("resume=run", "budget.limit=8").status == 0
    assert project.records("run")[0]["settings"]["problem"]["file"] == "d${x}.txt"


def test_every_default_is_rebuilt_from_its_saved_settings(project):
    """Resuming relies on it."""
    built = []
    for group in registry.groups():
        for kind in registry.choices(group).values():
            with suppress(hyopt.InputError):  # It has a required setting.
                built.append(kind())
    assert len(built) > 100
    for component in built:
        assert registry.build(component.group, component.settings()).settings() == component.settings()
