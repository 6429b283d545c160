from hyopt.core.evaluation.ledger import BUDGET, RUNNING, STALLED, new_ledger
from hyopt.core.evaluation.stopping import Brake
from hyopt.core.spaces import Bits


def test_a_halt_that_meets_a_stalled_search_outlasts_its_release():
    tally = new_ledger(Bits(1), 1).tally
    brake, tally.stop = Brake(tally), STALLED
    brake.release()
    assert tally.stop == RUNNING
    tally.stop = STALLED
    brake.halt(BUDGET)
    brake.release()
    assert tally.stop == BUDGET
