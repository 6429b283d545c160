"""A sweep's sweep.json."""

from hyopt.migrations.format import Content, Format


def _from_1(content: Content) -> Content:
    """Format 1 did not name the version that made the plan."""
    return content | {"version": None}


FORMAT = Format((_from_1,))
