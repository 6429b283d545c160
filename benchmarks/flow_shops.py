"""Taillard's flow shops, against the best known makespans."""

from benchmarks.harness import Table
from benchmarks.instances import DEFAULT_RUNS, GAP_COLUMNS, default_runs, names, pooled

SHAPES = ("20_5", "50_10", "100_20")


def measure() -> list[Table]:
    rows = []
    for shape in SHAPES:
        runs = [default_runs("flowshop", name) for name in names(f"flowshop/tai{shape}.*")]
        rows.append(pooled(shape.replace("_", " jobs on ") + " machines", runs).row())
        if any((worst := max(runs, key=lambda one: sum(one.gaps))).gaps):
            rows.append(worst._replace(label=f"The worst of them, {worst.label}").row())
    return [Table("Flow shops: gap to the best known", DEFAULT_RUNS, GAP_COLUMNS, rows)]
