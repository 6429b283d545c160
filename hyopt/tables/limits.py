"""The largest and smallest tables that hyopt takes. The largest keep a run under 2 GB."""

from hyopt.core.errors import InputError

MAX_FILE_BYTES = 300_000_000
MAX_ROWS = 1_000_000
MAX_LINES = 1_100_000  # With empty rows, of which a spreadsheet may save 1,048,576.
MAX_LINE_LENGTH = 1_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 25_000_000
MAX_LEVELS = 100
MAX_CODED_COLUMNS = 2_000
MAX_CODED_CELLS = 100_000_000
MAX_MAGNITUDE = 1e100
MIN_CLASS_ROWS = 5
MIN_LEVEL_ROWS = 5
"""A coefficient that is fitted to fewer rows gives their outcomes away."""
PERCENT = 0.01
"""What the cell `1%` is read as: the number that a spreadsheet stores for it."""


def check_limit(subject: str, count: int, limit: int, unit: str, advice: str) -> None:
    if count > limit:
        raise InputError(f"{subject} has {count:,} {unit}; the limit is {limit:,}. {advice}")


def check_shape(subject: str, rows: int, columns: int) -> None:
    check_limit(subject, rows, MAX_ROWS, "rows", "Use a random sample of them.")
    check_limit(subject, columns, MAX_COLUMNS, "columns", "Keep only the candidates and the outcome.")
    check_limit(subject, rows * columns, MAX_CELLS, "cells", "Use fewer rows or columns.")
