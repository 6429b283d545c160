import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from hyopt.algorithms.continuous.acquisition import _log_excess
from hyopt.algorithms.continuous.gaussian_process import Data, _evidence, fit, prior

POINTS, OTHERS = np.random.default_rng(0).random((2, 15, 3))
DATA = Data(POINTS, np.array([0, 1, 1]), np.sin(5 * POINTS).sum(axis=1), None)


def test_the_posterior_agrees_with_scikit_learn():
    model = fit(DATA, prior(2, False)[0])[1]

    def theirs(points, costs):
        process = GaussianProcessRegressor(Matern(model.lengths, nu=2.5), alpha=model.noise, optimizer=None)
        means, deviations = process.fit(points, costs - model.level).predict(OTHERS[1:], return_std=True)
        return np.array([means + model.level, deviations * model.amplitude])

    assert model(OTHERS[1:]) == pytest.approx(theirs(POINTS, DATA.costs))
    more = np.vstack([POINTS, OTHERS[:1]]), np.append(DATA.costs, model(OTHERS[:1])[0])
    assert model.expecting(OTHERS[:1])(OTHERS[1:]) == pytest.approx(theirs(*more))


def test_the_gradient_of_the_evidence_matches_differences():
    data, parameters = DATA._replace(batches=np.arange(15) // 4), np.array([-1, 0.3, -3, -2])
    differences = approx_fprime(parameters, lambda values: _evidence(data, values)[0])
    assert _evidence(data, parameters)[1] == pytest.approx(differences, abs=1e-4)


def test_expected_improvement_matches_its_formula_and_keeps_a_slope_beyond():
    z = np.linspace(-5, 5, 21)
    assert np.exp(_log_excess(z)) * norm.pdf(0) == pytest.approx(norm.pdf(z) + z * norm.cdf(z))
    assert np.all(np.diff(_log_excess(np.linspace(-1000, -40))) > 0)
