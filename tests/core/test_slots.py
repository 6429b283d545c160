"""Slots, from their declaration to a resolved component."""

import pytest

import hyopt


def test_an_open_slot_survives_a_copy_and_takes_its_default():
    algorithm = hyopt.build("algo", "sa", schedule=None).replace(coolings=2)
    assert algorithm.schedule is None and "schedule" not in algorithm.settings()
    assert algorithm.resolved(hyopt.Jump(8)).schedule.name == "geometric"


def test_a_slot_refuses_another_kind_of_component():
    with pytest.raises(hyopt.InputError, match=r"algo=ga does not fit.*tabu"):
        hyopt.build("algo", "relay", second="ga")
