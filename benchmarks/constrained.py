"""Graded constraints: the problems of CEC 2006, against SciPy's differential evolution."""

import logging
import math
import warnings
from contextlib import suppress

import numpy as np
from pymoo.problems import get_problem
from scipy.optimize import NonlinearConstraint, differential_evolution

import hyopt
from benchmarks.harness import Table, spread

NAMES = [f"g{number}" for number in range(1, 25)]
SEEDS = range(3)
MOST_POINTS = 10_000
EQUALITY_SLACK = 1e-4
TIE = 1e-6


class OutOfPoints(Exception):
    pass


class Counted:
    """A problem that counts the distinct points at which it is called, and keeps the best feasible value."""

    def __init__(self, name: str, most: int) -> None:
        self.problem, self.most, self.seen, self.best = get_problem(name), most, {}, math.inf

    def __call__(self, x: np.ndarray) -> np.ndarray:
        if (key := x.tobytes()) not in self.seen:
            if len(self.seen) == self.most:
                raise OutOfPoints
            self.problem._evaluate(x[None], out := {})
            equalities = np.abs(np.ravel(out.get("H", []))) - EQUALITY_SLACK
            self.seen[key] = both = np.concatenate(
                [np.ravel(out["F"]), np.ravel(out.get("G", [])), equalities]
            )
            if both[1:].max() <= 0 and np.all((self.problem.xl <= x) & (x <= self.problem.xu)):
                self.best = min(self.best, both[0])
        return self.seen[key]

    def value(self, x: np.ndarray) -> float:
        return self(x)[0]

    def constraints(self, x: np.ndarray) -> np.ndarray:
        return self(x)[1:]

    def gap(self) -> float:
        optimum = self.problem.pareto_front().item(0)
        return max(self.best - optimum, 0) / abs(optimum)


def trial(name: str, seed: int) -> tuple[int, float, float]:
    """The points that SciPy took, its gap, and hyopt's with half as many. A gap is infinite if nothing was feasible."""
    warnings.simplefilter("ignore")
    logging.disable()
    peer = Counted(name, MOST_POINTS)
    low, high = peer.problem.xl, peer.problem.xu
    with suppress(OutOfPoints):
        limits = NonlinearConstraint(peer.constraints, -np.inf, 0)
        differential_evolution(peer.value, [*zip(low, high, strict=True)], constraints=limits, seed=seed)
    ours = Counted(name, len(peer.seen) // 2)
    settings = {"constraints": ours.constraints, "evaluations": ours.most, "seed": seed, "progress": False}
    hyopt.minimize(ours.value, hyopt.Reals(low, high), **settings)
    return len(peer.seen), peer.gap(), ours.gap()


def described(gaps: np.ndarray) -> list[str]:
    median = np.sort(gaps)[len(gaps) // 2]
    return [f"{np.isfinite(gaps).sum()}", f"{median:.1e}" if math.isfinite(median) else "–"]


def measure() -> list[Table]:
    runs = np.reshape(spread(trial, [(name, seed) for name in NAMES for seed in SEEDS]), (len(NAMES), -1, 3))
    rows = []
    for name, (points, peer, ours) in zip(NAMES, runs.transpose(0, 2, 1), strict=True):
        as_good = np.count_nonzero(ours <= peer + TIE)
        rows.append(
            [f"G{int(name[1:]):02}", f"{np.median(points):,.0f}", *described(peer), *described(ours), as_good]
        )
    feasible = np.isfinite(runs).sum(axis=(0, 1))
    rows.append(["All", "", feasible[1], "", feasible[2], "", sum(row[-1] for row in rows)])
    method = f"""Both have their default settings, on {len(SEEDS)} seeds. SciPy's `differential_evolution` runs to
        its own end, polishing included, or to {MOST_POINTS:,} points. hyopt then gets half as many. A point
        counts once, whether the objective or the constraints are called there. Equalities may be off by
        {EQUALITY_SLACK:g}. Gaps are medians, as shares of the best known value; within {TIE:g} they count as equal,
        as do two runs with nothing feasible."""
    columns = [
        "Problem",
        "SciPy's points",
        "SciPy: feasible",
        "Gap",
        "hyopt: feasible",
        "Gap",
        "At least as good",
    ]
    return [Table("CEC 2006", method, columns, rows, ["scipy", "pymoo"])]
