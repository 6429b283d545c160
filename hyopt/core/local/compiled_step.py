"""Running a user's own single-solution method at compiled speed."""

from collections.abc import Callable
from typing import Any

from hyopt.core.evaluation.ledger import running
from hyopt.core.jit.decorators import inlined, kernel
from hyopt.core.jit.references import local_copy
from hyopt.core.local.walker import Walker, catch_up, flush, sample_for_top, set_stage

_STEPS_PER_SAMPLE = 4096


def compiled_step(step: Callable[..., None]) -> Callable[..., None]:
    """Compile `step(walker, *arrays_and_numbers)` into a loop that repeats it until the slice ends.

    The loop also ends after a step that scores no move. Numba compiles it once in each process, and it cannot
    allocate arrays.
    """
    step = inlined(step)

    @kernel(cached=False)
    def repeat(walker: Walker, *arguments: Any) -> None:
        walker, before = local_copy(walker), -1
        while running(walker.ledger.tally) and walker.steps() > before:
            before = walker.steps()
            catch_up(walker)
            set_stage(walker, walker.progress())
            step(walker, *arguments)
            if before % _STEPS_PER_SAMPLE == 0:
                sample_for_top(walker)
        flush(walker)

    return repeat
