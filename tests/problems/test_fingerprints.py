"""What a stored value is matched to its problem by."""

import numpy as np
import pytest

import hyopt
from hyopt.analysis.recheck import result_holds
from hyopt.analysis.truth import Truth, find_truth

MATRIX = np.random.default_rng(0).integers(1, 100, (60, 60)).astype(float)


class Held(hyopt.Problem):
    def __init__(self, matrix):
        self.space, self.parts = hyopt.Bits(60), {"matrices": (matrix, object())}


def reading(path, noisy):
    def exact(x):
        return float(path.read_text()) * x.sum()

    return hyopt.Function(
        (lambda x, rng: exact(x) + rng.normal()) if noisy else exact, hyopt.Bits(4), noisy=noisy
    )


@pytest.mark.parametrize(
    "make", [lambda m: hyopt.Tsp(distances=m), hyopt.Qubo, hyopt.FlowShop, lambda m: hyopt.Qap(m, m), Held]
)
def test_every_entry_of_the_inputs_counts(make):
    other = MATRIX.copy()
    other[30, MATRIX[30].argmax()] += 1e-9
    assert make(MATRIX).fingerprint() == make(MATRIX.copy()).fingerprint() != make(other).fingerprint()


def test_a_class_counts_by_its_members_and_not_by_its_name():
    class Renamed(hyopt.Jump):
        pass

    class Doubled(hyopt.Jump):
        def values(self, solutions):
            return 2 * super().values(solutions)

    same = [hyopt.Jump(5), Renamed(5), hyopt.Unitation(range(6))]
    assert len({problem.fingerprint() for problem in same}) == 1
    assert Doubled(5).fingerprint() != hyopt.Jump(5).fingerprint()


@pytest.mark.parametrize("noisy", [False, True])
def test_a_truth_table_is_dropped_once_the_objective_reads_other_data(tmp_path, noisy):
    (scale := tmp_path / "scale").write_text("2")
    problem = reading(scale, noisy)
    Truth.of(hyopt.solve(problem, {"name": "exhaustive", "replicates": 5}), problem).store(tmp_path)
    assert find_truth(problem, tmp_path).solutions[0].all()
    scale.write_text("-20")
    assert find_truth(problem, tmp_path) is None


@pytest.mark.parametrize("algo", ["ga", {"name": "exhaustive", "replicates": 5}])
@pytest.mark.parametrize("noisy", [False, True])
def test_a_result_holds_until_the_objective_changes(tmp_path, noisy, algo):
    (scale := tmp_path / "scale").write_text("2")
    problem = reading(scale, noisy)
    record = hyopt.solve(problem, algo, evaluations=400).to_dict()
    assert result_holds(problem, record)
    scale.write_text("2.001")
    assert not result_holds(problem, record)
