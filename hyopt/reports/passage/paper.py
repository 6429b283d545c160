"""The tables and figures of Mühlenbein and Zimmermann as text, files and a page."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from hyopt.analysis.passage.paper import PRINTED_SIZES, Row, jump
from hyopt.core.arrays import Floats
from hyopt.reports.page import figure, image, legend, png, render, safe_csv
from hyopt.reports.passage.summary import draw_by_beta, draw_by_size, label_steps
from hyopt.reports.table import TextTable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LENGTH, _GAP = 32, 3
"""The function on which sizes and temperatures are drawn together."""
_HEADINGS = {
    "table1": ("Table 1: Jump, size 1, constant β", "Eq. 26 is the paper's estimate at its own β."),
    "table2": ("Table 2: Jump, size gap + 1, β = 10", ""),
    "table3": (
        "Table 3: OneMax by neighborhood size",
        "The paper's caption says β = inf, but it prints β = 10.",
    ),
    "table4": ("Table 4: Jump, size 1, the best β for each state", ""),
    "table5": (
        "Table 5: functions with many optima",
        "The paper simulated these, and its f3 lacks two values.",
    ),
    "measured": (
        "VNS and UMDA, measured beside the exact times",
        "Mean steps. Best β and best schedule use size 1; wide is the paper's size at β = inf. "
        "Measured figures are the steps of all runs for each success, ± a standard error. "
        "UMDA starts at random, the others at all zeros.",
    ),
}


def findings(tables: Mapping[str, Sequence[Row]]) -> list[str]:
    """What the tables show, the main result first."""
    wide, scheduled = ({row["n"]: row for row in tables[name]} for name in ("table2", "table4"))
    cases = [(row["n"], f"gap {row['gap']}", row["τ at the best β"]) for row in tables["table1"]]
    times = [(wide[n][gap], time, scheduled[n][gap]) for n, gap, time in cases]
    widened, cooled, by_state = np.array(times, float).T
    narrow, broad = (row["n = 128"] for row in tables["table3"] if row["β"] == math.inf and row["size"] <= 2)
    rugged = [row for row in tables["measured"] if row["function"] in PRINTED_SIZES]
    cooling_wins = [row for row in rugged if row["best schedule"] < row["wide"]]
    return [
        "Widen. On Jump, a function with a gap before its optimum, a neighborhood that spans the gap is "
        f"{_times(cooled / widened)} times as fast as changing one bit at the best constant temperature.",
        f"Even against the best temperature for each state, it is {_times(by_state / widened)} times as fast "
        "(Tables 1, 2 and 4).",
        f"Wider is not always better: on OneMax with 128 bits, which has no gap, size 2 takes {broad / narrow:.0f} "
        "times as long as size 1 (Table 3).",
        f"Nor is it a general law: on {len(cooling_wins)} of the {len(rugged)} functions with many optima, the best "
        "temperature for each state beats the paper's wide neighborhood. "
        "But such a schedule can be found only for a function that is known in full.",
    ]


def _times(factors: Floats) -> str:
    return " to ".join(f"{factor:,.{0 if factor >= 10 else 1}f}" for factor in (factors.min(), factors.max()))


def paper_tables(tables: Mapping[str, Sequence[Row]]) -> list[TextTable]:
    formatted = []
    for name, rows in tables.items():
        title, note = _HEADINGS[name]
        digits = 4 if name == "measured" else 7
        cells = [[_cell(value, digits) for value in row.values()] for row in rows]
        formatted.append(TextTable(title, list(rows[0]), cells, note))
    return formatted


def paper_files(tables: Mapping[str, Sequence[Row]]) -> dict[str, bytes]:
    files = {
        f"{name}.csv": safe_csv(list(rows[0]), [[*row.values()] for row in rows])
        for name, rows in tables.items()
    }
    images = []
    drawings = {"size_against_beta": _draw_both, "figure1": _draw_temperatures, "figure2": _draw_sizes}
    for name, draw in drawings.items():
        with figure() as drawing:
            axes = drawing.subplots()
            draw(axes)
            label_steps(axes)
            axes.set_ylabel("mean steps to the optimum")
            legend(drawing, 3)
            files[f"{name}.png"] = png(drawing)
            images.append(image(drawing, axes.get_title()))
    values = {"findings": findings(tables), "tables": paper_tables(tables), "images": images, "gap": _GAP}
    return files | {"report.html": render("passage_paper.html", **values)}


def _draw_both(axes: "Axes") -> None:
    for size in range(1, _GAP + 3):
        draw_by_beta(axes, jump(_LENGTH, _GAP).resized(size), np.linspace(0, 8, 161), label=f"size {size}")
    axes.set_title(f"Jump on {_LENGTH} bits with a gap of {_GAP}")


def _draw_temperatures(axes: "Axes") -> None:
    for gap in (0, 1, 4):
        draw_by_beta(axes, jump(16, gap), np.linspace(0, 4, 401), label=f"gap {gap}")
    axes.set_title("Figure 1: Jump on 16 bits, size 1")


def _draw_sizes(axes: "Axes") -> None:
    for n in (32, 64, 128, 256):
        chain = jump(n, 0, line=True)
        times = {size: chain.resized(size).log_means(np.array([math.inf]))[0] for size in range(1, 51)}
        draw_by_size(axes, times, label=f"n = {n}")
    axes.set_title("Figure 2: the line with no gap, β = inf")


def _cell(value: object, digits: int) -> str:
    if not isinstance(value, float):
        return str(value)
    if math.isnan(value):
        return "–"
    return f"{value:.0f}" if 10**digits <= value < 1e7 else f"{value:.{digits}g}"
