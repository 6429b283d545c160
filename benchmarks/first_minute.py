"""What a new user waits for, from an empty kernel cache, against the last release."""

import os
import subprocess
import sys
import tempfile

from benchmarks import release
from benchmarks.harness import Table

ROUNDS = 2
MAXIMIZE = (
    "import hyopt; hyopt.maximize(lambda x: x.sum() - 3 * x[0], hyopt.Bits(40), evaluations=20_000, seed=1)"
)
COMMANDS = {"The default run": ["-m", "hyopt"], "The README's `maximize`": ["-c", MAXIMIZE]}


def cold_cpu_seconds(arguments: list[str], environment: dict[str, str]) -> float:
    """In a new folder, so the run also makes its MLflow store."""
    with tempfile.TemporaryDirectory() as folder:
        before, environment = os.times(), environment | {"NUMBA_CACHE_DIR": f"{folder}/kernels"}
        subprocess.run(
            [sys.executable, "-P", *arguments], cwd=folder, env=environment, capture_output=True, check=True
        )
        return sum(os.times()[2:4]) - sum(before[2:4])


def measure() -> list[Table]:
    rows = []
    with release.environments() as versions:
        for label, arguments in COMMANDS.items():
            rounds = [[cold_cpu_seconds(arguments, own) for own in versions] for _ in range(ROUNDS)]
            old, new = map(min, zip(*rounds, strict=True))
            rows.append([label, f"{new:.1f}", f"{old:.1f}", f"{new / old:.0%}"])
    method = f"CPU seconds of the whole process, at best of {ROUNDS} rounds."
    return [Table("From an empty cache", method, ["Command", "CPU seconds", "0.1.0", "Share"], rows)]
