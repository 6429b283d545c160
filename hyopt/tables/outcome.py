"""Reading the outcome column."""

from dataclasses import dataclass

import numpy as np

from hyopt.core.arrays import Flags
from hyopt.core.errors import InputError
from hyopt.tables.cells import YES_NO, Cells, level_key
from hyopt.tables.messages import DataError, quoted

Label = bool | int | float | str

_TRUTH = {**YES_NO, "1": 1, "0": 0}


@dataclass(frozen=True)
class Target:
    """The outcome column, and its two values as the table holds them."""

    name: str
    positive: Label
    negative: Label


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
    if len(classes) > 2:
        rarest = int((codes == counts.argmin()).argmax())
        raise cells.fault(
            rarest, f"one of {len(classes):,} values. The outcome needs exactly two: recode it."
        )

    labels = [levels[keys.index(key)] for key in classes]
    either = " or ".join(map(quoted, labels))
    if positive is None and set(classes) != {"0", "1"}:
        raise DataError(f"{subject} is {either}. Set positive to the one to predict.", labels)
    wanted = "1" if positive is None else _key(str(positive).strip())
    if wanted not in classes:
        raise DataError(f"{subject} is {either}, never positive={quoted(positive)}.", labels)
    event = classes.index(wanted)
    if counts.min() < fewest:
        raise InputError(
            f"{subject} has {counts[event]:,} positive and {counts[1 - event]:,} negative rows. "
            f"Each class needs at least {fewest}."
        )
    own = [_own_label(cells, codes == code) for code in (event, 1 - event)]
    return Target(cells.name, *own), codes == event, codes >= 0


def _own_label(cells: Cells, rows: Flags) -> Label:
    """The commonest value among some rows, in its own type where a rule's file can hold that."""
    label = cells.series[rows].value_counts().index[:1].tolist()[0]
    label = label.item() if isinstance(label, np.generic) else label
    return label.strip() if isinstance(label, str) else label if isinstance(label, Label) else str(label)


def _key(label: str) -> str:
    key = level_key(label).casefold()
    return str(_TRUTH.get(key, key))
