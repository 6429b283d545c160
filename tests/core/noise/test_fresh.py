import numpy as np
import pytest

import hyopt


@pytest.mark.parametrize(("shared", "distinct"), [(True, 10), (False, 92)])
def test_only_the_rows_of_one_batch_share_their_random_numbers(shared, distinct):
    draws = []
    result = hyopt.minimize(
        lambda x, rng: draws.append(rng.random()) or x.sum() + draws[-1],
        hyopt.Reals([0, 0], 1),
        "de",
        population=10,
        noisy=True,
        noise={"name": "fresh", "shared": shared},
        evaluations=100,
    )
    assert result.evaluations == 92 and 0 < result.spent.rescoring <= 8
    assert len(np.unique(draws[:92])) == distinct


def test_one_lucky_batch_does_not_meet_a_target():
    def search(target):
        settings = {"noisy": True, "noise": "fresh", "population": 4, "evaluations": 400, "target": target}
        return hyopt.minimize(lambda x, rng: rng.normal(), hyopt.Reals([0, 0], 1), "de", **settings)

    assert (search(-1.5).stop_reason, search(1).stop_reason) == ("budget", "target")
