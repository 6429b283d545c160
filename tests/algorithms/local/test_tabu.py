import itertools

import numpy as np
import pytest

import hyopt
from hyopt.catalog import build
from hyopt.core.budget import Steps
from hyopt.core.options import Hooks, RunOptions
from hyopt.core.run.loop import RunLoop

RNG = np.random.default_rng(0)
TABLE = np.random.default_rng(1).random(2**12)


def rugged(x):
    return TABLE[x @ 2 ** np.arange(len(x))]


def moves(objective, start, steps, **settings):
    """The phase and solution after each move, and the final state."""
    seen = {}

    def note(_):
        state = run._state
        seen.setdefault(
            int(state.memory.clock.moves), (state.phase, "".join(str(int(bit)) for bit in state.walker.x))
        )

    problem, hooks = (
        hyopt.Function(objective, hyopt.Bits(len(start))),
        Hooks(start=start, callback=note, callback_every=1),
    )
    run = RunLoop(problem, build("algo", "tabu", **settings), Steps(limit=steps), RunOptions(), hooks)
    run.execute()
    return list(seen.values()), run._state


def tenures(name, length, count=600, **settings):
    return build("tabu_rule", name, **settings).windows(np.arange(count), length, RNG)


def test_the_worked_example_ends_by_aspiration():
    values = {"01001": 10, "11001": 9, "11101": 9.7, "10101": 9.2, "00101": 10.8}
    rule = {"name": "constant", "tenure": 4}
    path, state = moves(lambda x: values.get("".join(map(str, x)), 0), [0, 1, 0, 0, 1], 20, tabu_rule=rule)
    assert [solution for _, solution in path] == ["11001", "11101", "10101", "00101"]
    assert state.memory.clock.aspirations == 1


@pytest.mark.parametrize(("tenure", "cycle"), [(2, 3), (7, 5)])
def test_a_flip_is_not_undone_within_its_tenure_and_some_move_is_always_left(tenure, cycle):
    rule = {"name": "constant", "tenure": tenure}
    path, _ = moves(lambda x: -x @ [1, 2, 4, 8, 16], [0] * 5, 100, tabu_rule=rule, preliminary=99)
    flipped = np.diff([[int(bit) for bit in solution] for _, solution in path], axis=0).nonzero()[1]
    assert len(flipped) == 19 and all(len(set(flipped[k : k + cycle])) == cycle for k in range(19 - cycle))
    assert set(flipped) == set(range(cycle))


def test_the_three_phases_follow_each_other_until_the_repetitions_are_done():
    settings = {"preliminary": 4, "intensification": 3, "restarts": 0, "diversification": 2, "repetitions": 2}
    path, _ = moves(rugged, [0] * 12, 10_000, **settings)
    lengths = [(phase, len(list(run))) for phase, run in itertools.groupby(phase for phase, _ in path)]
    assert lengths == [("preliminary", 4), ("intensification", 3), ("diversification", 2)] * 2
    best = max(["0" * 12, *(x for _, x in path[:4])], key=lambda x: rugged(np.array(list(x), int)))
    assert sum(a != b for a, b in zip(best, path[4][1], strict=True)) == 1


def test_a_new_best_restarts_intensification_only_so_often():
    settings = {"preliminary": 1, "intensification": 2, "restarts": 3, "diversification": 0, "repetitions": 1}
    path, _ = moves(np.sum, [0] * 12, 10_000, **settings)
    assert [phase for phase, _ in path].count("intensification") == 3 + 2


def test_diversification_forbids_the_most_frequent_moves():
    settings = {"preliminary": 30, "intensification": 0, "diversification": 1, "repetitions": 1}
    _, state = moves(
        lambda x: -x @ 2 ** np.arange(8),
        [0] * 8,
        10_000,
        tabu_rule={"name": "constant", "tenure": 2},
        **settings,
    )
    assert set(np.flatnonzero(state.memory.since > 0)) >= {0, 1}
    assert state.memory.clock.last_first not in (0, 1)


def test_rules_give_their_tenures():
    assert set(tenures("constant", 83)[:, 0]) == {7}
    assert set(tenures("sqrt", 83)[:, 0]) == {9}
    assert set(tenures("dynamic", 13)[:, 0]) == {3, 4}
    assert tenures("dynamic", 99, 8, low=5, high=11, unit="moves", order="pattern")[:, 0].tolist() == [
        *range(5, 12),
        5,
    ]
    assert tenures("ranges", 100, 6, period=2)[:, 0].tolist() == [5, 5, 10, 10, 20, 20]
    attribute = tenures("attribute", 100)
    assert np.array_equal(attribute[:, 1], 2 * attribute[:, 0])
    taillard = tenures("taillard", 10, 2200)[:, 0].reshape(-1, 22)
    assert set(taillard.ravel()) == {9, 10, 11} and not np.ptp(taillard, axis=1).any()
    gaps = {tuple(window) for window in tenures("moving_gap", 16)}
    assert gaps == {(8, 8, 5, 7), (8, 8, 6, 8), (8, 8, 7, 9)}


@pytest.mark.parametrize(
    ("candidates", "made"),
    [("all", 10), ("decomposition", 40), ({"name": "elite", "size": 2, "share": 0.25, "refresh": 99}, 23)],
)
def test_candidate_lists_score_fewer_moves(candidates, made):
    assert len(moves(rugged, [0] * 12, 120, candidates=candidates, preliminary=99)[0]) == made


def test_the_elite_list_keeps_the_best_moves_in_view():
    elite = {"name": "elite", "size": 3, "share": 0.01, "refresh": 99}
    path, _ = moves(lambda x: x @ np.arange(12), [0] * 12, 20, candidates=elite)
    assert path[2][1] == "000000000111"


def test_a_fan_finds_what_lies_behind_the_second_best_move():
    values = {"10000": 2, "01000": 1, "01100": 9}

    def objective(x):
        return values.get("".join(map(str, x)), -x.sum())

    fanned, _ = moves(objective, [0] * 5, 27, candidates={"name": "fan", "width": 2, "depth": 2})
    assert [x for _, x in fanned][0:4:2] == ["10000", "01000"] and fanned[3][1] == "01100"
    assert sum(a != b for a, b in zip(fanned[4][1], "01100", strict=True)) == 1
