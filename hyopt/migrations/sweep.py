"""A sweep's sweep.json."""

from hyopt.migrations.format import Content, Format


def _from_1(content: Content) -> Content:
    """Format 1 did not name the version that made the plan, or the time of its start."""
    return content | {"version": None, "started": 0.0}


FORMAT = Format((_from_1,))
