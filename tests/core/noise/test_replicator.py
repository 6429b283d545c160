import pickle

import pytest

import hyopt


class ThroughPython(hyopt.VariableSelection):
    calls = 0

    def replicates(self, *request):
        self.calls += 1
        return super().replicates(*request)


@pytest.fixture(scope="module")
def cohort():
    return hyopt.build("problem", "pneumonia14").load()


@pytest.mark.parametrize("algo", ["sa", "ga", "tabu", "islands"])
@pytest.mark.parametrize("shared", [True, False])
def test_compiled_replicates_give_the_search_that_python_gives(cohort, algo, shared):
    slow = ThroughPython(cohort.table, payoff=cohort.payoff, model="plain")
    settings = {"evaluations": 3000, "rescore": 2, "noise": {"name": "adaptive", "shared": shared}}
    one, other = (
        hyopt.solve(cohort, algo, threads=2, **settings),
        hyopt.solve(slow, algo, threads=1, **settings),
    )
    assert one.ranking_values.tolist() == other.ranking_values.tolist()
    assert one.spent.steps == other.spent.steps and slow.calls > 5


def test_a_subclass_that_changes_the_replicates_is_never_bypassed(cohort):
    class Shifted(hyopt.VariableSelection):
        def replicates(self, *request):
            return super().replicates(*request) - 1000

    problem = Shifted(cohort.table, payoff=cohort.payoff)
    assert hyopt.solve(problem, "sa", evaluations=3000, rescore=2).ranking_values.max() < -1000


def test_a_problem_that_has_been_used_can_be_sent_to_another_process(cohort):
    before = hyopt.solve(cohort, "sa", evaluations=300, rescore=2)
    copy = pickle.loads(pickle.dumps(cohort))
    assert copy.regressions.scoring.address != cohort.regressions.scoring.address
    assert hyopt.solve(copy, "sa", evaluations=300, rescore=2).value == before.value
