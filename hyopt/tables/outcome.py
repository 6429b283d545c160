"""Reading the outcome column."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from pandas.api.types import is_list_like

from hyopt.core.arrays import Flags
from hyopt.core.errors import InputError
from hyopt.tables.cells import YES_NO, Cells, level_key
from hyopt.tables.limits import MAX_LEVELS
from hyopt.tables.messages import DataError, quoted

Label = bool | int | float | str

_TRUTH = {**YES_NO, "1": 1, "0": 0}


@dataclass(frozen=True)
class Target:
    """The outcome column, and the labels of its two classes as the table holds them."""

    name: str
    positive: Label
    negative: Label
    values: dict[str, bool] | None = None
    """Where it has more than two values, whether each is positive. A class of several is named after them all."""

    def read(self, cells: Cells) -> tuple[Flags, Flags]:
        """Which of some new rows are positive, and which have an outcome at all."""
        values = self.values or {str(self.positive): True, str(self.negative): False}
        codes, levels = cells.levels()
        classes = {_key(value): int(is_positive) for value, is_positive in values.items()}
        truths = np.array([*(classes.get(_key(level), 2) for level in levels), -1])[codes]
        if (truths == 2).any():
            raise cells.fault(
                int(truths.argmax()), f"but the rule was fitted on {_either(values)}. Recode it."
            )
        return truths == 1, truths >= 0


def read_outcome(cells: Cells, positive: object, fewest: int) -> tuple[Target, Flags, Flags]:
    """Give the outcome's description, which rows are positive, and which have an outcome at all."""
    codes, levels = cells.levels()
    keys = [_key(level) for level in levels]
    classes = list(dict.fromkeys(keys))
    codes = np.array([*map({key: code for code, key in enumerate(classes)}.get, keys), -1])[codes]
    counts = np.bincount(codes[codes >= 0], minlength=len(classes))
    subject = f"The outcome {quoted(cells.name)}"
    if len(classes) < 2:
        found = f"only one value, in {counts[0]:,} rows" if classes else "no values"
        raise InputError(f"{subject} has {found}. It needs two classes, such as 0 and 1.")
    if len(classes) > (MAX_LEVELS if is_list_like(positive) else 2):
        advice = "The outcome needs exactly two: recode it, or list the positive ones as positive=[a,b]."
        raise cells.fault(
            int((codes == counts.argmin()).argmax()), f"one of {len(classes):,} values. {advice}"
        )

    labels = [levels[keys.index(key)] for key in classes]
    if positive is None and set(classes) != {"0", "1"}:
        raise DataError(f"{subject} is {_either(labels)}. Set positive to the one to predict.", labels)
    wanted: Any = positive if is_list_like(positive) else ["1" if positive is None else positive]
    is_positive = np.zeros(len(classes), bool)
    for value in wanted:
        if (key := _key(str(value).strip())) not in classes:
            raise DataError(f"{subject} is {_either(labels)}, never positive={quoted(value)}.", labels)
        is_positive[classes.index(key)] = True
    events, known = is_positive[codes] & (codes >= 0), codes >= 0
    check_classes(cells.name, events[known], fewest)
    own = [_own_label(cells, codes == code) for code in range(len(classes))]
    sides = [[*compress(own, is_positive)], [*compress(own, ~is_positive)]]
    if len(classes) == 2:
        return Target(cells.name, sides[0][0], sides[1][0]), events, known
    named = [" or ".join(map(str, side)) for side in sides]
    return (
        Target(cells.name, named[0], named[1], dict(zip(labels, is_positive.tolist(), strict=True))),
        events,
        known,
    )


def check_classes(name: str, events: Flags, fewest: int) -> None:
    if min(events.sum(), (~events).sum()) < fewest:
        raise InputError(
            f"The outcome {quoted(name)} has {events.sum():,} positive and {(~events).sum():,} negative rows. "
            f"Each class needs at least {fewest}."
        )


def _either(labels: Iterable[str]) -> str:
    return " or ".join(map(quoted, labels))


def _own_label(cells: Cells, rows: Flags) -> Label:
    """The commonest value among some rows, in its own type where a rule's file can hold that."""
    label = cells.series[rows].value_counts().index[:1].tolist()[0]
    label = label.item() if isinstance(label, np.generic) else label
    return label.strip() if isinstance(label, str) else label if isinstance(label, Label) else str(label)


def _key(label: str) -> str:
    key = level_key(label).casefold()
    return str(_TRUTH.get(key, key))
