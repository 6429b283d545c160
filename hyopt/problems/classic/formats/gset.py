"""Weighted graphs in the Gset (rudy) format: `nodes edges`, then `i j weight` for each edge."""

from pathlib import Path

from hyopt.core.arrays import Floats, Ints
from hyopt.problems.classic.formats.numbers import Numbers, reading, size

MAX_NODES = 1_000_000
MAX_EDGES = 5_000_000


def read_gset(path: str | Path) -> tuple[int, Ints, Floats]:
    """The number of nodes, the edges (m, 2) and their weights. Loops and parallel edges stay as listed."""
    with reading(path, "a Gset graph") as text:
        numbers = Numbers(text)
        header = numbers.header("the numbers of nodes and edges", widths=(2,))
        nodes = size(header[0], "nodes", MAX_NODES)
        count = size(header[1], "edges", MAX_EDGES, least=0)
        edges, weights = numbers.weighted_pairs(count, nodes, "edges")
        numbers.finish(f"its {count:,} edges")
    return nodes, edges, weights
