from hyopt.core.evaluation.ledger import BUDGET, RUNNING, STALLED, new_ledger
from hyopt.core.evaluation.stop_flag import StopFlag
from hyopt.core.spaces import Bits


def test_a_halt_that_meets_a_stalled_search_outlasts_its_release():
    tally = new_ledger(Bits(1), 1).tally
    stop_flag, tally.stop = StopFlag(tally), STALLED
    stop_flag.release()
    assert tally.stop == RUNNING
    tally.stop = STALLED
    stop_flag.halt(BUDGET)
    stop_flag.release()
    assert tally.stop == BUDGET
