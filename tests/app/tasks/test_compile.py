"""After `task=compile`, no run waits for the compiler."""

import os
import subprocess
import sys

import pytest


@pytest.mark.slow
def test_later_runs_compile_nothing(tmp_path):
    def notices(*words):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
        command = [sys.executable, "-m", "hyopt", *words]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
        ).stderr

    notices("task=compile")
    for words in (["algo=tabu"], ["problem=tsp"], ["problem=maxcut", "algo=sa"], ["problem=qap", "algo=gts"]):
        assert "Compiling" not in notices(*words, "budget.limit=2000", "tracking=none")
