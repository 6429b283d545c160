import json
from pathlib import Path

import pytest

import hyopt
from hyopt.analysis.known_values import known_value, read_known_values

GRAPHS = ["problem=maxcut", "algo=random", "budget.limit=30"]


@pytest.fixture
def graphs(tracked):
    """Paths of three nodes, whose largest cuts are 12, 120 and 1200."""
    Path("my graphs").mkdir()
    for name, scale in {"a.txt": 1, "b é.txt": 10, "c.graph": 100}.items():
        Path("my graphs", name).write_text(f"3 2\n1 2 {5 * scale}\n2 3 {7 * scale}\n")
    for name in ("a.sln", "README", ".hidden"):
        Path("my graphs", name).write_text("no instance")
    Path("my graphs/best.txt").write_text("a : 16\nc.graph : 1200\n")
    return tracked


def test_a_folder_is_swept_and_each_run_is_named_after_its_instance(graphs):
    ended = graphs.hyopt(*GRAPHS, "problem.file=my graphs", "best_known=my graphs/best.txt")
    assert ended.status == 0, ended.err
    runs = {run.data.tags["instance"]: run for run in graphs.logged()}
    assert {name: run.data.metrics.get("gap") for name, run in runs.items()} == {
        "a.txt": 0.25,
        "b é.txt": None,
        "c.graph": 0,
    }
    assert runs["b é.txt"].info.run_name == "b é.txt algo=random seed=0"


def test_a_pattern_is_swept_and_a_new_file_adds_only_its_own_runs(graphs):
    words = [*GRAPHS, "problem.file=my graphs/[ab]*.txt", "best_known=my graphs/best.txt", "tracking=none"]
    assert graphs.hyopt(*words, "sweep=grows").status == 0
    Path("my graphs/b2.txt").write_text("3 1\n1 2 5\n")
    assert "3 runs, of which 2 are already done" in graphs.hyopt(*words, "sweep=grows").err
    assert sorted(record["best"]["value"] for record in graphs.records()) == [5, 12, 120]
    assert "has no instance" in graphs.hyopt(*GRAPHS, "problem.file=my graphs/*.tsp").err


@pytest.mark.parametrize(
    "text",
    [
        "nug12 578\ntai#2 9.5\ntai#1 7",
        "\ufeffinstance,cost\nnug12.dat,578\n\ntai#2,9.5\ntai,7\nopen,\n",
        'kind,file,size,best_known,source\nq,lib/nug12.dat,12,578,"a, b"\nf,tai.txt#2,5,9.5,c\nf,tai.txt#1,5,7,c',
    ],
)
def test_known_values_are_found_by_the_names_that_people_write(tmp_path, text):
    (tmp_path / "best").write_text(text, "utf-8")
    values = read_known_values(tmp_path / "best")
    names = ["nug12.dat", "nug12.dat.gz", "tai.txt#2", "tai.txt", "tai.txt#3", "nug1.dat"]
    assert [known_value(values, name) for name in names] == [578, 578, 9.5, 7, None, None]


@pytest.mark.parametrize(
    "content", [b"", b"a,1\nb,many", b"a,1\na,2", b"\xff\x00", json.dumps({"a": 1}).encode()]
)
def test_a_bad_file_of_known_values_is_refused(tmp_path, content):
    (tmp_path / "best").write_bytes(content)
    with pytest.raises(hyopt.InputError, match="best"):
        read_known_values(tmp_path / "best")


def test_a_copy_of_an_instance_counts_once(graphs):
    Path("my graphs/copy.txt").write_bytes(Path("my graphs/a.txt").read_bytes())
    graphs.hyopt(*GRAPHS, "problem.file=my graphs", "best_known=my graphs/best.txt", "tracking=none")
    assert "3 runs of 1 setting on 3 instances" in graphs.hyopt("task=compare").out
