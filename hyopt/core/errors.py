"""The error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the cause and the fix, and is shown without a traceback."""


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    """Build the error for a misspelt name, with the nearest valid ones."""
    choices = sorted(known)
    by_lowercase = {choice.lower(): choice for choice in choices}
    nearest = [by_lowercase[match] for match in get_close_matches(str(name).lower(), by_lowercase)]
    if nearest:
        advice = f"Did you mean {' or '.join(nearest)}?"
    elif choices:
        advice = f"Choose from {', '.join(choices[:30])}{', ...' if len(choices) > 30 else '.'}"
    else:
        advice = "There are none to choose from."
    return InputError(f"Unknown {kind} {name!r}. {advice}")
