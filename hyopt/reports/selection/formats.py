"""How names, shares and money are written."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hyopt.problems.selection.cases import Cases
from hyopt.problems.selection.logistic.cutoff import rounded_chance
from hyopt.reports.terminal import counted
from hyopt.tables.outcome import Target

_SEPARATORS = (",", ";", " + ", " - ")


def named(name: str) -> str:
    """In quotes if it would otherwise read as two."""
    return f'"{name}"' if any(separator in name for separator in _SEPARATORS) else name


def listed(names: Iterable[str], none: str = "nothing") -> str:
    return ", ".join(map(named, names)) or none


def difference(names: Sequence[str], other: Sequence[str], label: str = "best") -> str:
    """A subset as its difference from another, where that is the shorter way to say it."""
    changes = [f"+ {named(name)}" for name in names if name not in other]
    changes += [f"- {named(name)}" for name in other if name not in names]
    return " ".join([label, *changes]) if len(changes) < len(names) else listed(names, "none")


def difference_in_words(names: Sequence[str], best: Sequence[str]) -> str:
    """The same for a sentence."""
    added = [name for name in names if name not in best]
    dropped = [name for name in best if name not in names]
    if len(added) + len(dropped) >= len(names):
        return listed(names, "to collect nothing")
    changes = [f"{word} {listed(each)}" for word, each in [("with", added), ("without", dropped)] if each]
    return f"the best {' and '.join(changes)}".strip()


def event(outcome: Target) -> str:
    return f"{outcome.name} = {outcome.positive}"


def describe_rows(cases: Cases, outcome: Target, weight: str | None, dropped: int) -> str:
    events = cases.outcome
    parts = [f"{len(events):,} rows", f"{events.sum():,} ({events.mean():.1%}) with {event(outcome)}"]
    if cases.clusters is not None:
        parts.append(f"in {counted(int(cases.clusters.max()) + 1, 'cluster')}")
    if weight:
        parts.append(f"weighted by {weight}")
    if cases.prevalence:
        parts.append(f"weighted to a prevalence of {100 * cases.prevalence:.3g}%")
    reason = "no outcome or a weight of 0" if weight else "no outcome"
    return ", ".join(parts) + f"; {counted(dropped, 'row')} dropped for having {reason}" * bool(dropped)


def percent(chance: float) -> str:
    """A threshold or a rate, with as many digits as tell it from 0 and from 1."""
    return f"{100 * rounded_chance(chance):.10g}%"


def share(part: float) -> str:
    """A share of the cases, which is rounded neither to none nor to all."""
    return "under 1%" if 0 < part < 0.005 else "over 99%" if 0.995 <= part < 1 - 1e-9 else f"{part:.0%}"


def rounded(number: float, digits: int = 3) -> str:
    """To so many significant digits, without an exponent for everyday sizes."""
    return f"{float(f'{number:.{digits}g}'):,.12g}"


def everyone(cases: Cases) -> str:
    """Whom the positive constant call calls."""
    return f"a random {percent(cases.capacity)}" if cases.capacity else "everyone"


def constant_call(cases: Cases) -> str:
    """What a gain is measured against."""
    positive, _ = cases.better_constant_call()
    return f"calling {everyone(cases)} positive" if positive else "calling everyone negative"


@dataclass(frozen=True)
class Money:
    """Cents, or more digits where the payoffs are small."""

    cases: Cases

    def __call__(self, amount: float, sign: str = "") -> str:
        digits = min(12, max(2, 3 - math.floor(math.log10(abs(self.cases.mean_payoffs).max()))))
        return f"{amount:{sign}z,.{digits}f}"

    def with_error(self, value: float, stderr: float | None) -> str:
        return self(value) + ("" if stderr is None else f" ± {self(stderr)}")

    def interval(self, ends: tuple[float, float]) -> str:
        return " to ".join(map(self, ends))
