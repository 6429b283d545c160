"""Replacing the sums of deltas in a search's best solutions by the objective's own values."""

import math

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.evaluation.backend import Backend
from hyopt.core.evaluation.ledger import INTERRUPTED, new_ledger
from hyopt.core.grid import Grid
from hyopt.core.local.python_deltas import TOLERANCE, DeltaError, agree, check_move, method_call, move_between
from hyopt.core.local.walker import new_walker, take_random_move
from hyopt.core.moves import FLIP, FLIPS, NONE, REVERSE, STEP, SWAP, Move
from hyopt.core.run import clock

_HURRIED_SECONDS = 0.02
"""Under a time limit or after a signal, no further solution is scored by a Python objective after so long."""
_MOST_PROBES, _PROBING_SECONDS, _PROBES_PER_WALK = 20_000, 2.0, 8


def verified(backend: Backend, solutions: Array, summed: Floats, error: BaseException | None) -> Floats:
    """The true values of solutions, to be maximised. In a hurry, those of the first few.

    `backend` is the one that found them, and `error` is what ended the run. Wrong deltas raise a `DeltaError`.
    """
    if backend.problem.cheap_moves:
        true = backend.sign * backend.problem.batch_scorer()(solutions)
        if (row := _first_disagreement(backend, summed, true, 1e-9)) is not None:
            for grid in backend.grids:
                _probe_landscape(backend, grid, solutions[row])
        return true
    if not backend.by_deltas:
        return summed
    if error:  # An objective that has just raised or hung is not called again.
        return summed[:0] if isinstance(error, DeltaError) else summed
    try:
        return _checked_sums(backend, solutions, summed)
    except BaseException as failure:
        backend.stop_flag.fail(failure)
        raise


def _checked_sums(backend: Backend, solutions: Array, summed: Floats) -> Floats:
    true = _score_in_time(backend, solutions)
    if (row := _first_disagreement(backend, summed, true, TOLERANCE)) is not None:
        _check_move_into(backend, row, solutions[: len(true)], summed, true)
        raise DeltaError(
            f"The deltas add up to {backend.sign * summed[row]:.10g} for a solution that the objective values "
            f"at {backend.sign * true[row]:.10g}. Check them for the moves that lead to {solutions[row]}."
        )
    return true


def _score_in_time(backend: Backend, solutions: Array) -> Floats:
    hurried = backend.settings.budget.timed or backend.stop_flag.halted or backend.tally.stop == INTERRUPTED
    deadline, values = clock.wall() + (_HURRIED_SECONDS if hurried else math.inf), []
    for solution in solutions:
        values.append(backend.sign * backend.problem.values(solution[None])[0])
        if clock.wall() > deadline:
            break
    backend.final_checks = len(values)
    return np.array(values)


def _first_disagreement(backend: Backend, summed: Floats, true: Floats, share: float) -> int | None:
    """The first row that is off by more than a share of the range of values that the search has covered."""
    ledger = backend.ledger
    covered = np.concatenate([true, ledger.curve_values[ledger.curve_evaluations > 0]])
    covered = covered[np.isfinite(covered)]
    slack = share * float(np.ptp(covered)) if len(covered) else 0.0
    suspects = np.flatnonzero(
        (summed[: len(true)] != true) & ~np.isclose(summed[: len(true)], true, 0, slack)
    )
    return next((int(row) for row in suspects if not agree(ledger, summed[row], true[row], slack)), None)


def _check_move_into(backend: Backend, row: int, solutions: Array, summed: Floats, true: Floats) -> None:
    """Check the delta that leads to a solution from a neighbor whose sum is right. That takes one call."""
    problem, sign = backend.problem, backend.sign
    assert problem.delta
    for other in np.argsort(np.abs(summed[: len(true)] - true)):
        if move := move_between(solutions[other], solutions[row], problem.space.kind):
            change = problem.delta(solutions[other].astype(problem.space.public_dtype), move)
            if change is not None:
                check_move(backend.ledger, method_call(move), change, sign * true[other], sign * true[row])
            return


def _probe_landscape(backend: Backend, grid: Grid, solution: Array) -> None:
    """Take short random walks from a solution, and raise at the first move whose delta is wrong."""
    problem, sign = backend.problem, backend.sign
    walker = new_walker(backend.scorer(), new_ledger(problem.space, 1), grid, np.random.default_rng(0))
    score, deadline = problem.batch_scorer(), clock.wall() + _PROBING_SECONDS
    for probe in range(_MOST_PROBES):
        if probe % _PROBES_PER_WALK == 0:
            walker.place(solution)
        before = float(score(walker.x[None].copy())[0])
        move, change = take_random_move(walker)
        if move.kind != NONE:
            name = f"The landscape's delta for {_describe(move, grid)}"
            after = float(score(problem.space.checked(walker.x, "The landscape's apply"))[0])
            check_move(backend.ledger, name, sign * change, before, after)
        if clock.wall() > deadline:
            return


def _describe(move: Move, grid: Grid) -> str:
    return {
        FLIP: f"flipping bit {move.i}",
        FLIPS: f"flipping bits {grid.picks[: move.j].tolist()}",
        STEP: f"setting entry {move.i} to {move.amount:.10g}",
        SWAP: f"swapping positions {move.i} and {move.j}",
        REVERSE: f"reversing positions {move.i} to {move.j}",
    }.get(move.kind, f"exchanging the runs [{move.i}:{move.j}] and [{move.j}:{move.k}]")
