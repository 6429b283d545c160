"""Rerun the named topics, or all, and rewrite their sections of docs/benchmarks.md."""

import os
import platform
import re
import sys
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
TOPICS = [
    "fit",
    "real_fits",
    "first_minute",
    "race",
    "defaults_tables",
    "defaults_classic",
    "new_cases",
    "coverage",
    "run_times",
    "tables",
    "functions",
    "bbob",
    "mixed",
    "noisy",
    "constrained",
    "discrete",
    "quadratic",
    "tours",
    "assignments",
    "flow_shops",
    "memory",
    "components",
    "parallel",
    "interfaces",
    "scale",
    "sweeps",
    "tuning",
    "passage",
]
INTRODUCTION = """# Benchmarks

`python -m benchmarks` reruns everything and rewrites this page; `python -m benchmarks fit` does one topic.
It needs `pip install ".[benchmarks]"` and the [data folder](development.md#the-data-folder).
Peers run in the same script as hyopt, on one thread unless a table says otherwise. Ratios carry over to
other machines better than times do.

"""


def main(topics: list[str]) -> None:
    if unknown := set(topics) - set(TOPICS):
        raise SystemExit(f"Unknown topics {sorted(unknown)}. Choose from {', '.join(TOPICS)}.")
    machine = f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}"
    for topic in topics:
        module = import_module(f"benchmarks.{topic}")
        with threadpool_limits(1):
            tables = "\n".join(table.markdown() for table in module.measure())
        print(tables)
        sections = dict(re.findall(r"^## (\w+)\n(.*?)(?=^## |\Z)", PAGE.read_text("utf-8"), re.M | re.S))
        sections[topic] = f"\n`python -m benchmarks {topic}`, on {machine}.\n\n{tables}\n"
        body = "".join(f"## {name}\n" + sections.get(name, "\n") for name in TOPICS)
        PAGE.write_text(INTRODUCTION + body, "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:] or TOPICS)
