import hashlib
from pathlib import Path

import pytest

import hyopt
from hyopt.problems import selection

DATA = Path(selection.__file__).with_name("data")


def test_the_cohorts_never_change():
    """Stored truths and published figures depend on these rows."""
    text = "".join(path.read_text() for path in sorted(DATA.glob("*.csv")))
    assert (
        hashlib.sha256(text.encode()).hexdigest()
        == "0c61515a0d6d19aae7f8ae77b058d44f1593e982bb16d9d66a162e8a2a192648"
    )


@pytest.mark.parametrize("size", [14, 83])
def test_the_cohorts_follow_the_published_description(size):
    table = hyopt.build("problem", f"pneumonia{size}").load().table
    assert (len(table.outcome), len(table.names)) == (2532, size)
    assert (table.costs.own.min(), table.costs.own.max()) == (0.17, 3.33)
    assert table.outcome.mean() == pytest.approx(0.16, abs=0.001)
    assert "simulated" in table.label


def test_one_payoff_of_a_cohort_can_be_changed():
    payoff = hyopt.build("problem", "pneumonia14", payoff={"false_negative": -300}).payoff
    assert (payoff.false_negative, payoff.false_positive) == (-300, -70)


def test_a_table_has_no_default_payoffs():
    with pytest.raises(hyopt.InputError, match=r"problem\.payoff\.false_negative="):
        hyopt.build("problem", "table", data="patients.csv", outcome="died")
