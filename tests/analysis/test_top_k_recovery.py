import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyopt.analysis.top_k_recovery import recovery
from hyopt.analysis.truth import Truth, find_truth
from hyopt.core.problem import Problem
from hyopt.core.spaces import Integers


def truth_of(values, maximize=True, replicates=500):
    """Solution [i] has the i-th value."""
    return Truth("abc", maximize, replicates, np.arange(len(values))[:, None], np.array(values, float))


class Known(Problem):
    space = Integers([0], [9])

    def value(self, x):
        return 3 - x[0]

    def fingerprint(self):
        return "abc"


@given(st.permutations(range(40)), st.integers(1, 30), st.booleans())
def test_without_ties_recovery_is_the_overlap(order, k, maximize):
    truth = truth_of(np.arange(30) * (-1 if maximize else 1), maximize)
    assert recovery(np.array(order)[:, None], truth, k) == len(set(order[:k]) & set(range(k))) / k


@pytest.mark.parametrize(
    ("ranking", "share"), [([0, 3], 1), ([3, 0], 1), ([1, 2], 0.5), ([4, 9], 0), ([0], 0.5)]
)
def test_ties_fill_only_the_places_that_are_left(ranking, share):
    assert recovery(np.array(ranking)[:, None], truth_of([10, 9, 9, 9, 8]), 2) == share


def test_exact_values_find_ties_below_the_stored_top():
    assert recovery(np.array([[0], [77]]), truth_of([10, 9, 9]), 2, np.array([10.0, 9.0])) == 1


def test_a_rougher_table_does_not_replace_a_better_one(tmp_path):
    truth_of([3, 2]).store(tmp_path)
    truth_of([5, 4], replicates=10).store(tmp_path)
    assert find_truth(Known(), tmp_path).values.tolist() == [3, 2]


def test_a_damaged_or_newer_table_is_no_truth(tmp_path):
    path = truth_of([3, 2]).store(tmp_path)
    whole = path.read_text()
    for text in (whole[:-9], "[]", json.dumps(json.loads(whole) | {"format": 2})):
        path.write_text(text)
        assert find_truth(Known(), tmp_path) is None
