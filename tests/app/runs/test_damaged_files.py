"""The files that hyopt stores, and costs files, with random damage: each is read, or refused plainly."""

import gzip
import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import hyopt
from hyopt.analysis.top_k_recovery import scored
from hyopt.analysis.truth import Truth, find_truth
from hyopt.app.folders import PENDING, RunFiles
from hyopt.app.runs.resume import SavedRun
from hyopt.core.files import read_arrays

JUNK = st.binary(max_size=3) | st.sampled_from(
    [b"-", b",", b"\n", b"null", b"[]", b'"', b"9e999", b"7", b": "]
)
WOUNDS = st.lists(
    st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 2, 9, 10**6]), JUNK), min_size=1, max_size=2
)


def wounding(test):
    return settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=80)(
        given(wounds=WOUNDS)(test)
    )


def write_damaged(path, content, wounds):
    content = bytearray(content)
    for place, length, junk in wounds:
        start = int(place * len(content))
        content[start : start + length] = junk
    path.write_bytes(content)
    return path


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {"age": rng.normal(size=90), "ward": rng.choice([*"abc"], 90), "died": rng.random(90) < 0.4}
    )


def selection(frame, costs):
    return hyopt.VariableSelection(
        frame, "died", costs=costs, payoff={"false_negative": -2, "false_positive": -1}
    )


@wounding
def test_costs(frame, tmp_path, wounds):
    sound = b"variable,cost,group,group_cost\nage,0.5,project,2\nward,1.25,project,2\n"
    with suppress(hyopt.InputError):
        problem = selection(frame, hyopt.read_costs(write_damaged(tmp_path / "costs.csv", sound, wounds)))
        assert 0 <= problem.costs(np.ones(len(problem.names)))[0] < np.inf


@pytest.fixture(scope="module")
def rule(frame):
    return hyopt.Rule.fit(selection(frame, {"age": 1, "ward": 1}), [1, 1]).to_json().encode()


@wounding
def test_a_rule(frame, rule, tmp_path, wounds):
    with suppress(hyopt.InputError):
        loaded = hyopt.Rule.load(write_damaged(tmp_path / "rule.json", rule, wounds))
        assert loaded.predict(frame).probability.between(0, 1).all()


@wounding
def test_a_truth_table(tmp_path, wounds):
    problem = hyopt.Function(np.sum, hyopt.Bits(3))
    result = hyopt.solve(problem, "exhaustive")
    path = Truth.of(result, problem).store(tmp_path)
    write_damaged(path, path.read_bytes(), wounds)
    assert (
        0 <= scored(result, problem, find_truth(problem, tmp_path), 5).metrics.get("top_k_recovery", 0) <= 1
    )
    path.unlink()


def test_a_truth_table_with_a_gap_in_a_solution_is_no_truth(tmp_path):
    problem = hyopt.Function(np.sum, hyopt.Bits(3))
    path = Truth.of(hyopt.solve(problem, "exhaustive"), problem).store(tmp_path)
    path.write_text(path.read_text().replace("[0,0,0]", "[0,null,0]"))
    assert find_truth(problem, tmp_path) is None


@pytest.mark.parametrize("flipped", [0x01, 0x08, 0x40])
def test_damage_to_any_header_of_an_archive_is_harmless_or_refused(tmp_path, flipped):
    arrays = {"long": [*range(600)], "short": [1, 2]}  # NumPy reaches a short one's checksum at once.
    np.savez(path := tmp_path / "state.npz", **arrays)
    sound = path.read_bytes()
    assert read_arrays(path).keys() == arrays.keys()
    for place in range(-350, 200):
        content = bytearray(sound)
        content[place] ^= flipped
        path.write_bytes(content)
        with suppress(OSError, ValueError):
            assert {name: array.tolist() for name, array in read_arrays(path).items()} == arrays


@wounding
def test_a_checkpoint(tmp_path, wounds):
    def search(**settings):
        return hyopt.maximize(lambda x: x.sum(), hyopt.Bits(30), "ga", **settings).to_dict()["top"]

    (path := tmp_path / "state.npz").unlink(missing_ok=True)
    search(evaluations=100, checkpoint=path)
    sound = path.read_bytes()
    whole = search(evaluations=200, resume=path)
    with suppress(hyopt.InputError):
        assert search(evaluations=200, resume=write_damaged(path, sound, wounds)) == whole


@wounding
def test_a_compressed_instance(tmp_path, wounds):
    path = write_damaged(tmp_path / "graph.gz", gzip.compress(b"3 2\n1 2 5\n2 3 7\n", mtime=0), wounds)
    with suppress(hyopt.InputError):
        assert hyopt.build("problem", "maxcut", file=path).load().evaluate([0, 1, 0]) == 12


@pytest.fixture
def run_files(project):
    """Of a run whose store was down."""
    Path("outputs/mlflow.db").mkdir(parents=True)
    project.guess("hydra.run.dir=run")
    return {path.name: path.read_bytes() for path in Path("run").iterdir()}


@wounding
def test_a_saved_config(project, run_files, wounds):
    write_damaged(Path("run/config.yaml"), run_files["config.yaml"], wounds)
    with suppress(hyopt.InputError):
        SavedRun(Path("run"))
    assert "Traceback" not in project.hyopt("resume=run", "tracking=none").err


@wounding
def test_a_note_for_mlflow(run_files, wounds):
    write_damaged(Path("run", PENDING), run_files[PENDING], wounds)
    missed = RunFiles.unlogged(Path("run"))
    assert missed is None or missed.pending.id == json.loads(run_files["result.json"])["run"]["id"]
