"""A run takes memory in proportion to its job, and leaves neither memory nor threads behind."""

import gc
import signal
import subprocess
import sys
import tracemalloc
import weakref

import numba
import numpy as np
import pytest

import hyopt


class WithDeltas:
    def __init__(self, data):
        self.data = data

    def __call__(self, x):
        return x @ self.data

    def flip_delta(self, x, i):
        return (1 - 2 * x[i]) * self.data[i]


FORMS = {
    "plain": lambda data: {"objective": lambda x: x @ data},
    "threads": lambda data: {"objective": lambda x: x @ data, "algo": "islands", "threads": 2},
    "feasible": lambda data: {"objective": lambda x: x @ data, "feasible": lambda x: x @ data < 5},
    "noisy": lambda data: {"objective": lambda x, rng: x @ data, "noisy": True, "algo": "sa", "rescore": 2},
    "race": lambda data: {"objective": lambda x, rng: x @ data + rng.normal(), "noisy": True, "rescore": 2},
    "deltas": lambda data: {"objective": WithDeltas(data)},
}


@pytest.mark.parametrize("form", FORMS)
def test_an_objective_is_freed_when_its_run_ends(form):
    def search():
        data = np.ones(9)
        hyopt.maximize(space=hyopt.Bits(9), evaluations=300, **FORMS[form](data))
        return weakref.ref(data)

    search()  # The compiler's own cycles hold the frames that called it.
    gc.disable()
    try:
        assert search()() is None
    finally:
        gc.enable()


def test_a_compiled_objective_is_not_kept():
    objective = numba.njit(lambda x: 1.0 * x[0])
    hyopt.maximize(objective, hyopt.Bits(3), "random", evaluations=8)
    reference = weakref.ref(objective)
    del objective
    gc.collect()
    assert reference() is None


def test_a_long_list_of_long_solutions_takes_memory_only_for_what_is_found():
    problem = hyopt.MaxCut([[0, 1]], nodes=100_000)
    hyopt.solve(problem, "ls", evaluations=10)
    tracemalloc.start()
    try:
        result = hyopt.solve(problem, "ls", evaluations=1000, top_k=10_000)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result.value == 1 and peak < 400e6


@pytest.mark.parametrize("algo", ["sa", {"name": "umda", "population": 20}])
def test_a_checkpoint_holds_bits_compactly(algo, tmp_path):
    path, problem = tmp_path / "run.npz", hyopt.Jump(100_001)
    result = hyopt.solve(problem, algo, evaluations=40, checkpoint=path)
    assert path.stat().st_size < 2e6
    assert np.array_equal(hyopt.solve(problem, algo, evaluations=40, resume=path).ranking, result.ranking)


HUNG = """
import itertools, os, signal, sys, time
import hyopt

signal.signal(signal.SIGINT, signal.default_int_handler)

def objective(x):
    os.write(1, b"hung\\n")
    time.sleep(100)

hyopt.maximize(objective, hyopt.Bits(20), "ga", **{sys.argv[1]: 2})
"""


@pytest.mark.parametrize("workers", ["threads", "processes"])
def test_ctrl_c_ends_a_process_whose_objective_hangs(workers):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HUNG, workers], **pipes) as process:
        try:
            assert [process.stdout.readline() for _ in range(2)] == [b"hung\n"] * 2
            process.send_signal(signal.SIGINT)
            assert b"Interrupted" in process.communicate(timeout=60)[1]  # Workers hold the pipes too.
        finally:
            process.kill()
