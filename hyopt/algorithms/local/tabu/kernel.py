"""The moves of a tabu search, and its memory of them."""

import math
from dataclasses import dataclass

import numpy as np

from hyopt.core.arrays import Array, Ints
from hyopt.core.evaluation.ledger import running
from hyopt.core.jit.decorators import inlined, kernel
from hyopt.core.jit.references import local_copy
from hyopt.core.jit.structs import Pinned
from hyopt.core.local.walker import Walker, catch_up, flush, move_in, sample_for_top, scan
from hyopt.core.moves import FLIP, FLIPS, REVERSE, STEP, SWAP, Move
from hyopt.core.records import Record
from hyopt.core.rng import below, draw
from hyopt.core.spaces import Space
from hyopt.operators.tabu.candidate_lists import Shortlist, fill_shortlist, promote

NEVER = -(2**40)
_MAX_ATTRIBUTES = 2**20


class MoveClock(Record):
    moves: int = 0
    window: int = 1024  # The next row of `windows`. At first all are used up.
    left: int = 0
    aspirations: int = 0
    last_first: int = 0  # With `last_second`, the attributes of the latest move.
    last_second: int = 0


@dataclass(eq=False)
class Memory(Pinned):
    """The list holds attributes of moves, not solutions. Past 2^20 attributes, some share an entry."""

    since: Ints
    """For each attribute, the number of the move that made it tabu."""
    improved: Array
    """Whether that move improved the value."""
    frequency: Ints
    windows: Ints
    """The tabu rule's windows for the next moves."""
    clock: MoveClock


def new_memory(space: Space) -> Memory:
    each = {"bits": 1, "integers": 2, "reals": 2}.get(space.kind) or int(space.high[0]) + 1
    count = min(each * space.length, _MAX_ATTRIBUTES)
    clock = MoveClock()
    windows = np.zeros((clock.window, 4), np.int64)
    return Memory(np.full(count, NEVER), np.zeros(count, np.int8), np.zeros(count, np.int64), windows, clock)


@kernel()
def make_moves(walker: Walker, memory: Memory, shortlist: Shortlist, until_record: bool) -> None:
    """Move to the best neighbor that is not tabu, or that beats the best so far, `clock.left` times."""
    walker, memory = local_copy(walker), local_copy(memory)
    clock, cursor = memory.clock, walker.cursor
    while clock.left > 0 and clock.window < len(memory.windows) and running(walker.ledger.tally):
        catch_up(walker)
        count = fill_shortlist(shortlist, walker)
        cells, values = shortlist.cells[:count], shortlist.values[:count]
        salt = scan(walker, cells, values)

        chosen, chosen_value, ties = -1, -math.inf, 0
        oldest, oldest_age = -1, -1
        for index in range(count):
            if not values[index] >= chosen_value:
                continue
            age = _tabu_age(memory, walker.scorer.x, move_in(walker, cells[index], salt))
            if age and not values[index] > cursor.best_value:
                if age > oldest_age and values[index] > -math.inf:
                    oldest, oldest_age = index, age
            elif values[index] > -math.inf or cursor.value == -math.inf:
                ties = ties + 1 if values[index] == chosen_value else 1
                if ties == 1 or below(draw(cursor), ties) == 0:
                    chosen, chosen_value = index, values[index]
        chosen = chosen if chosen >= 0 else oldest

        record_value = cursor.best_value
        if chosen >= 0:
            move = move_in(walker, cells[chosen], salt)
            clock.aspirations += (
                values[chosen] > record_value and _tabu_age(memory, walker.scorer.x, move) > 0
            )
            clock.last_first, clock.last_second = _attributes(walker.scorer.x, move, len(memory.since), False)
            for attribute in _attributes(walker.scorer.x, move, len(memory.since), True):
                memory.since[attribute] = clock.moves
                memory.improved[attribute] = values[chosen] > cursor.value
                memory.frequency[attribute] += 1
            walker.take(move, values[chosen])
            sample_for_top(walker)
        promote(shortlist, count)
        clock.moves += 1
        clock.window += 1
        clock.left -= 1
        if until_record and cursor.best_value > record_value:
            break
    flush(walker)


@inlined
def _tabu_age(memory: Memory, x: Array, move: Move) -> int:
    """How many moves ago a move was forbidden, or 0 if it is not tabu. All its attributes must be."""
    window, age = memory.windows[memory.clock.window], 0
    for attribute in _attributes(x, move, len(memory.since), False):
        age = memory.clock.moves - memory.since[attribute]
        if age > window[memory.improved[attribute]] or window[2] <= age < window[3]:
            return 0
    return max(age, 1)


@inlined
def _attributes(x: Array, move: Move, count: int, undone: bool) -> tuple[int, int]:
    """Two attributes of a move, or of the move that would undo it."""
    if move.kind == FLIP or move.kind == FLIPS:
        return move.i, move.i
    if move.kind == STEP and move.j:  # An entry and a label.
        first = second = int(x[move.i] if undone else move.amount) * len(x) + move.i
    elif move.kind == STEP:  # An entry and a direction.
        first = second = 2 * move.i + ((move.amount > x[move.i]) != undone)
    elif move.kind == SWAP:  # Each item and the position that it goes to.
        first = int(x[move.i if undone else move.j]) * len(x) + move.i
        second = int(x[move.j if undone else move.i]) * len(x) + move.j
    else:
        ends = (move.i, move.j) if move.kind == REVERSE else _shorter_run(move)
        one, other = int(x[ends[0]]), int(x[ends[1]])
        first = second = min(one, other) * len(x) + max(one, other)
    return (first % count, second % count) if count == _MAX_ATTRIBUTES else (first, second)


@inlined
def _shorter_run(move: Move) -> tuple[int, int]:
    return (move.i, move.j - 1) if move.j - move.i <= move.k - move.j else (move.j, move.k - 1)
