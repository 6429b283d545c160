"""The default's answer on generated tables, against enumeration or the best of four other methods."""

import itertools
from typing import Any, NamedTuple

import numpy as np

import hyopt
from benchmarks.generated_tables import HELD_BACK, KINDS, Kind, generated_table
from benchmarks.harness import Table, spread
from hyopt.core.arrays import Array, Floats
from hyopt.core.noise.replicator import shared_replicates
from hyopt.core.rng import stream_key

NUMBERS, SEEDS = range(300, 320), range(5)
RIVALS = ("ls", "sa", "tabu", "ga")
SETTINGS: list[dict[str, Any]] = [{}, {"stages": 3}, {}, {"model": "plain"}]
ENUMERABLE, JUDGING_SPLITS, TOLERANCE = 10, 400, 0.05


class Verdict(NamedTuple):
    """How an answer compares with the reference, on splits that neither was chosen on."""

    shortfall: float
    error: float
    """The Monte Carlo error: two standard errors of the shortfall."""
    gain: float
    """The reference's, over collecting nothing."""

    @property
    def passes(self) -> bool:
        return self.shortfall <= TOLERANCE * self.gain + self.error

    @property
    def share(self) -> float:
        """The shortfall beyond the error, as a share of the gain."""
        excess = self.shortfall - self.error
        return 0.0 if excess <= 0 else excess / self.gain if self.gain > 0 else np.inf


def utilities(problem: hyopt.VariableSelection, subsets: Array, purpose: str, splits: int) -> Floats:
    return shared_replicates(problem, np.array(subsets, ndmin=2), stream_key(None, purpose), splits)


def reference(problem: hyopt.VariableSelection) -> Array:
    """The best of all subsets if they are few, and otherwise of the rivals' answers."""
    if problem.space.length <= ENUMERABLE:
        subsets = np.unique(problem.repair(problem.space.at(np.arange(problem.space.size()))), axis=0)
    else:
        subsets = np.array([hyopt.solve(problem, algo, threads=1).solution for algo in RIVALS])
    for kept, splits in [(100, 8), (20, 64), (1, 500)]:
        means = utilities(problem, subsets, f"reference {splits}", splits).mean(axis=1)
        subsets = subsets[np.argsort(-means, kind="stable")[:kept]]
    return subsets[0]


def verdict(problem: hyopt.VariableSelection, answer: Array, best: Array) -> Verdict:
    ours, theirs, nothing = utilities(problem, np.array([answer, best, 0 * best]), "judging", JUDGING_SPLITS)
    error = 2 * np.std(theirs - ours, ddof=1) / np.sqrt(JUDGING_SPLITS)
    return Verdict(np.mean(theirs - ours), error, max(np.mean(theirs - nothing), 0))


def greedy(problem: hyopt.VariableSelection) -> Array:
    """The plainest rival: add the variable that helps most on 20 splits, until none does."""
    flips = np.eye(problem.space.length + 1, problem.space.length, -1, np.int8)
    subset = problem.repair(flips[:1])[0]
    while True:
        steps = problem.repair(subset | flips)
        if not (step := utilities(problem, steps, "greedy", 20).mean(axis=1).argmax()):
            return subset
        subset = steps[step]


def trial(kind: Kind, number: int) -> list[Verdict]:
    """Greedy selection's verdict, and then the default's for each seed."""
    problem = generated_table(kind, number, **SETTINGS[number % len(SETTINGS)])
    answers = [greedy(problem), *(hyopt.solve(problem, seed=seed, threads=1).solution for seed in SEEDS)]
    best = reference(problem)
    return [verdict(problem, answer, best) for answer in answers]


def measure() -> list[Table]:
    for algo, settings in itertools.product(("race", *RIVALS), SETTINGS):  # Compile before the workers start.
        hyopt.solve(generated_table(KINDS[0], 0, **settings), algo, evaluations=300)
    rows = []
    for kind in KINDS + HELD_BACK:
        tables = spread(trial, [(kind, number) for number in NUMBERS])
        row = [kind.__name__.replace("_", " ") + " (held back)" * (kind in HELD_BACK)]
        for runs in ([run for table in tables for run in table[1:]], [table[0] for table in tables]):
            misses = sum(not run.passes for run in runs)
            row += [f"{max(run.share for run in runs):.1%}", f"{misses} of {len(runs)}"]
        rows.append(row)
    method = f"""{len(NUMBERS)} tables of each kind, with 8 to 60 candidates and 300 to 2,000 rows, and
        {len(SEEDS)} seeds on each. Half have the default model, a quarter three stages and a quarter the plain
        model. The reference is the best of all subsets of up to {ENUMERABLE} candidates,
        and otherwise the best answer of `ls`, `sa`, `tabu` and `ga` on the same budget. A shortfall is
        measured on {JUDGING_SPLITS} fresh splits, less two standard errors, as a share of the reference's
        gain over collecting nothing. A miss is one above {TOLERANCE:.0%}. The default was tuned on other
        tables, and not on the kinds that are held back."""
    columns = ["Kind", "Default: worst shortfall", "Misses", "Greedy forward: worst shortfall", "Misses"]
    return [Table("Generated tables", method, columns, rows)]
