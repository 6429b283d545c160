"""Three sweeps and their MLflow store as release 0.1.0 wrote them, in a folder that has since moved.

Two have names, and finished. Of the third's six runs, three finished, one was interrupted and two never began.
"""

import csv
import json
import shlex
import sys
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from hyopt.app.cli import main
from hyopt.app.tracking.connection import connect
from hyopt.app.tracking.settings import Mlflow


@pytest.fixture(autouse=True)
def unpacked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "")
    monkeypatch.setattr(sys, "path", sys.path.copy())
    with zipfile.ZipFile(Path(__file__).with_name("sweep-1.zip")) as archive:
        archive.extractall()
    yield
    sys.modules.pop("objective", None)


def records(folder):
    return {path: json.loads(path.read_bytes()) for path in folder.glob("*/*/result.json")}


def words_of(folder):
    return shlex.split(json.loads((folder / "sweep.json").read_bytes())["command"])[3:]


def compared(name):
    assert main(["task=compare", f"sweep={name}", "hydra.run.dir=compared"]) == 0
    rows = csv.DictReader(Path("compared/runs.csv").read_text("utf-8").splitlines())
    return Counter(row["setting"] for row in rows)


def test_its_command_keeps_the_finished_runs_and_does_the_rest(capfd):
    (folder,) = Path("outputs/sweeps").glob("sweep-*")
    words, before = words_of(folder), records(folder)
    for done in (3, 6):
        assert main(words) == 0
        assert f"of which {done} are already done" in capfd.readouterr().err
    after = records(folder)
    assert [record["run"]["status"] for record in after.values()] == ["FINISHED"] * 6
    for path, old in before.items():
        new = after[path]
        if old["run"]["status"] == "FINISHED":
            assert new == old
        else:  # It went on from its checkpoint.
            assert new["curve"]["seconds"][0] == old["curve"]["seconds"][0]
            assert new["spent"]["steps"] == 3000 > old["spent"]["steps"]
    assert compared(folder.name) == {"algo=ga": 2, "algo=sa": 2, "algo=tabu": 2}


def test_an_objective_that_was_edited_since_starts_afresh(capfd):
    """The sweep is from another Python, so its fingerprint cannot show the edit. Its values do."""
    (folder,) = Path("outputs/sweeps").glob("sweep-*")
    before, objective = records(folder), Path("objective.py")
    objective.write_text(objective.read_text().replace("- 9 *", "- 8 *"))
    assert main(words_of(folder)) == 0
    assert "now gives other values" in capfd.readouterr().err and records(folder) == before


def test_a_named_sweep_grows_and_is_compared_as_one():
    folder = Path("outputs/sweeps/named")
    words, before = words_of(folder), records(folder)
    assert (
        main([word.replace("repeats=2", "repeats=3").replace("hux", "hux,one_point") for word in words]) == 0
    )
    assert before.items() <= records(folder).items()
    assert compared("named") == {f"crossover={name}": 3 for name in ("hux", "one_point", "uniform")}


def test_a_sweep_gives_its_old_defaults_to_the_settings_that_it_gains(capfd):
    folder = Path("outputs/sweeps/table")
    words = [word.replace("algo=random", "algo=random,ga") for word in words_of(folder)]
    for done in (2, 4):
        assert main(words) == 0
        assert f"of which {done} are already done" in capfd.readouterr().err
    settings = next(
        record for path, record in records(folder).items() if "ga-" in str(path.parent.parent.name)
    )["settings"]
    assert (settings["polish"], settings["problem"]["min_level_rows"]) == (False, 1)
    assert sorted(compared("table").values()) == [2, 2]


def test_the_store_finds_every_artifact():
    store = connect(Mlflow().located(Path("outputs")))
    logged = [store.record(run) for run in store.client.search_runs([store.experiment_id])]
    saved = [record for folder in Path("outputs/sweeps").iterdir() for record in records(folder).values()]
    assert len(logged) == 10 and sorted(logged, key=str) == sorted(saved, key=str)


def test_a_finished_run_is_not_done_again(capfd):
    assert main([f"resume={next(Path('outputs/sweeps/named').glob('hux*/seed_1'))}"]) == 0
    assert "already finished" in capfd.readouterr().out
