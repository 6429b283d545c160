import csv
from pathlib import Path

WORDS = [
    *(
        "task=ask",
        "task.file=lab.csv",
        "task.count=4",
        "task.evaluations=10",
        "task.sense=minimize",
        "algo=ga",
    ),
    "task.parameters={heat:{real:[20,90]},stir:{choice:[true,false]}}",
]


def rows(delimiter=","):
    return [*csv.DictReader(Path("lab.csv").read_text().splitlines(), delimiter=delimiter)]


def test_rounds_through_a_spreadsheet(project):
    assert "gained 4 points" in project.hyopt(*WORDS).out
    assert "gained 0 points" in project.hyopt(*WORDS).out
    first, lines = rows(), ["note;heat;stir;value"]
    for row, value in zip(first, ["2,5", "failed", "7", ""], strict=True):
        lines.append(f"mine;{float(row['heat']):.2f};{row['stir'].upper()};{value}".replace(".", ","))
    Path("lab.csv").write_text("\n".join(lines))
    for gained in (3, 0):
        ended = project.hyopt(*WORDS)
        assert "Best value: 2.5" in ended.out and f"has 3 values, and gained {gained} points" in ended.out
    assert [row["note"] for row in rows(";")] == ["mine"] * 4 + [""] * 3

    Path("lab.csv").write_bytes(content := Path("lab.csv").read_bytes().replace(b";7\n", b";seven\n"))
    ended = project.hyopt(*WORDS)
    assert ended.status and "Line 4 of lab.csv" in ended.err and Path("lab.csv").read_bytes() == content
