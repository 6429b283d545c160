"""Memory on the classic problems."""

import subprocess
import sys

from benchmarks.harness import Table

_MEMORY = """
import hyopt, re
problem = hyopt.build("problem", "{}", n={}).load()
hyopt.solve(problem, threads=1, evaluations={})
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def measure() -> list[Table]:
    return [
        Table(
            "Peak memory",
            "The peak resident size of a new process, on generated instances.",
            ["Problem", "Size", "Moves", "MB"],
            [
                _memory(*case)
                for case in [("maxcut", 800, 10**6), ("maxcut", 800, 3 * 10**8), ("tsp", 20_000, 5 * 10**7)]
            ],
        ),
    ]


def _memory(kind: str, size: int, moves: int) -> list[object]:
    kilobytes = subprocess.check_output([sys.executable, "-c", _MEMORY.format(kind, size, moves)])
    return [kind, f"{size:,}", f"{moves:,}", int(kilobytes) // 1024]
