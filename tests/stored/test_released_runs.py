"""Interrupted runs and truth tables of release 0.1.0, and the answers that it gave on resuming."""

import json
import runpy
import tarfile
from pathlib import Path

import numpy as np
import pytest

import hyopt
from hyopt.analysis.truth import find_truth
from hyopt.core.run.checkpoint import Checkpoint
from hyopt.migrations import checkpoint, settings

RUNS = runpy.run_path(str(Path(__file__).with_name("released_runs.py")))
with tarfile.open(Path(__file__).with_name("runs-1.tar.xz")) as archive:
    FILES = {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}
ANSWERS = json.loads(FILES["runs/answers.json"])
CHANGED = {"noisy_bits-auto", "noisy_bits-race"}
"""Runs whose method has changed since. They must still go on from where they were, to their end."""


@pytest.fixture
def unpack(tmp_path):
    def unpack(prefix):
        name = next(name for name in FILES if name.startswith(f"runs/{prefix}"))
        (path := tmp_path / Path(name).name).write_bytes(FILES[name])
        return path

    return unpack


def marked(case):
    """No other test compiles tabu search for these problems."""
    problem, _, method = case.partition("-")
    is_slow = method == "tabu" and problem in ("qap", "flowshop", "cities", "matrix")
    return pytest.param(case, marks=[pytest.mark.slow] * is_slow)


@pytest.mark.parametrize("case", [*map(marked, ANSWERS)])
def test_a_run_resumes_to_the_answer_of_the_release(case, unpack):
    """The call names no method, operator or budget, so all of them must come from the checkpoint."""
    path, expected, seen = unpack(f"checkpoints/{case}.npz"), dict(ANSWERS[case]), []
    problem = RUNS["PROBLEMS"][case.split("-")[0]]()
    stopped_at = Checkpoint.read(path).entries["/_backend/ledger/tally/evaluations"]
    if case in CHANGED:
        result = hyopt.solve(problem, resume=path, callback=seen.append, callback_every=1, threads=1)
        assert seen[0].evaluations >= stopped_at >= 200 and result.evaluations == expected["counts"][0]
        return
    found = RUNS["answer"](hyopt.solve(problem, resume=path, threads=1))
    # Another processor rounds a fit otherwise.
    assert found.pop("values") == pytest.approx(expected.pop("values"), rel=1e-6)
    np.testing.assert_allclose(found.pop("ranking"), expected.pop("ranking"), rtol=1e-9)
    assert found == expected


@pytest.mark.parametrize(
    ("case", "other"), [("qubo-ga", "maxcut"), ("cohort-ga", "limited"), ("bits-ga", "noisy_bits")]
)
def test_a_run_is_refused_for_another_problem(case, other, unpack):
    with pytest.raises(hyopt.InputError, match="made with another"):
        hyopt.solve(RUNS["PROBLEMS"][other](), resume=unpack(f"checkpoints/{case}.npz"))


def test_a_graph_with_parallel_edges_is_told_apart_by_its_values(unpack):
    other = hyopt.MaxCut(RUNS["numbers"](200, 2) % 50, RUNS["numbers"](200) + 1)
    with pytest.raises(hyopt.InputError, match="score differently"):
        hyopt.solve(other, resume=unpack("checkpoints/maxcut-ga.npz"))


def test_a_selection_that_names_no_model_resumes_more_than_once(unpack):
    path, problem = unpack("checkpoints/cohort-ga.npz"), RUNS["cohort"](model=None)
    first, second = (hyopt.solve(problem, resume=path, threads=1) for _ in range(2))
    assert second.ranking.tolist() == first.ranking.tolist() == ANSWERS["cohort-ga"]["ranking"]


def test_a_matrix_that_shared_its_fingerprint_is_told_apart_by_its_values(unpack):
    distances = RUNS["numbers"](40, 40) + RUNS["numbers"](40, 40).T
    inner = distances[3:-3, 3:-3]
    inner[inner > 100] += 1
    with pytest.raises(hyopt.InputError, match="score differently"):
        hyopt.solve(hyopt.Tsp(distances=distances), resume=unpack("checkpoints/matrix-ga.npz"))


@pytest.mark.parametrize("name", RUNS["ENUMERATED"])
def test_a_truth_table_is_found_under_its_earlier_fingerprint(name, unpack):
    path, problem = unpack(f"truth/{name}/"), RUNS["ENUMERATED"][name]()
    truth, stored = find_truth(problem, path.parent), json.loads(path.read_bytes())
    assert truth.to_dict() == stored | {"fingerprint": problem.fingerprint()}
    assert problem.has_fingerprint(stored["fingerprint"]) and problem.fingerprint() != stored["fingerprint"]


def test_entries_are_renamed_and_added_wherever_a_state_is_nested(unpack, monkeypatch):
    path = unpack("checkpoints/bits-gsa.npz")
    with np.load(path) as stored:
        dial = json.loads(stored["header"].tobytes())["numbers"]["/_state/inner/thermostat/dial"]
    renamed = {"dial": "state", "dial/level": "accepted", "dial/accepted": "level"}
    monkeypatch.setattr(checkpoint, "RENAMED", renamed)
    monkeypatch.setattr(checkpoint, "ADDED", {"dial/level": {"fixed": 7, "next": lambda level: level + 1}})
    entries = Checkpoint.read(path).entries
    found = [
        entries[f"/_state/inner/thermostat/state/{name}"] for name in ("accepted", "level", "fixed", "next")
    ]
    assert found == [dial["level"], dial["accepted"], 7, dial["level"] + 1]


def test_a_new_setting_gets_its_old_value_wherever_its_component_is_nested(monkeypatch):
    monkeypatch.setattr(settings, "NEW_IN_COMPONENTS", {"algo=sa": {"new": 1, "coolings": 9}})
    upgraded = settings.from_format_1({"algo": {"name": "relay", "first": {"name": "sa", "coolings": 2}}})
    assert upgraded["algo"] == {"name": "relay", "first": {"name": "sa", "new": 1, "coolings": 2}}
