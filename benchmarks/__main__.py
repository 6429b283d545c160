"""Rerun the named topics, or all, and rewrite their sections of docs/benchmarks.md. Its summary is written by hand."""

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


def main(topics: list[str]) -> None:
    if unknown := set(topics) - set(TOPICS):
        raise SystemExit(f"Unknown topics {sorted(unknown)}. Choose from {', '.join(TOPICS)}.")
    machine = f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}"
    for topic in topics:
        module = import_module(f"benchmarks.{topic}")
        with threadpool_limits(1):
            tables = "\n".join(table.markdown() for table in module.measure())
        print(tables)
        summary, *parts = re.split(r"^## (\w+)\n", PAGE.read_text("utf-8"), flags=re.M)
        sections = dict(zip(parts[::2], parts[1::2], strict=True))
        sections[topic] = f"\n`python -m benchmarks {topic}`, on {machine}.\n\n{tables}\n"
        body = "".join(f"## {name}\n" + sections.get(name, "\n") for name in TOPICS)
        PAGE.write_text(summary + body, "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:] or TOPICS)
