"""The coefficient table of a rule."""

from dataclasses import dataclass

import numpy as np

from hyopt.analysis.selection.rule import Rule
from hyopt.problems.selection.logistic.design_matrix import center_and_scale
from hyopt.problems.selection.logistic.fit import PRIOR_PRECISION
from hyopt.problems.selection.problem import VariableSelection

_UNDETERMINED = 0.1 / np.sqrt(PRIOR_PRECISION)
"""A standardised error beyond a tenth of the prior's means that the rows don't fix the coefficient."""


@dataclass(frozen=True)
class Term:
    """A coefficient in original units. It has no standard error under separation or collinearity."""

    name: str
    coefficient: float
    stderr: float | None


def coefficient_table(problem: VariableSelection, rule: Rule) -> list[Term]:
    """The rule's coefficients, with errors that are robust to any clusters.

    The errors take the subset as given, so after a selection they are too small.
    """
    table = problem.table
    names = ["intercept", *(term for variable in rule.variables for term in variable.coding.terms)]
    values = np.array([rule.intercept, *(value for item in rule.variables for value in item.coefficients)])
    chosen = (table.encode(table.names.index(name)) for name in rule.names)
    design = np.vstack([np.ones(len(table.outcome)), *chosen])
    centers, scales = np.array([(0.0, 1.0), *map(center_and_scale, design[1:])]).T
    design -= centers[:, None]
    design /= scales[:, None]

    standardised = values * scales
    standardised[0] += values @ centers
    if problem.prevalence:  # The likelihood is that of the rows as they were sampled.
        standardised[0] += _logit(table.outcome.mean()) - _logit(problem.prevalence)
    with np.errstate(over="ignore"):  # By hand, since importing statsmodels would add a second to every run.
        chances = 1 / (1 + np.exp(-standardised @ design))
        information = design * (chances * (1 - chances)) @ design.T
        covariance = np.linalg.inv(PRIOR_PRECISION * np.eye(len(names)) + information)
        undetermined = ~(np.diag(covariance) < _UNDETERMINED**2)
        if table.clusters is not None:
            scores = np.array(
                [np.bincount(table.clusters, row) for row in design * (table.outcome - chances)]
            )
            count = scores.shape[1]
            covariance = covariance @ scores @ scores.T @ covariance * count / (count - 1)

    to_original = np.diag(1 / scales)
    to_original[0, 1:] = -centers[1:] / scales[1:]
    errors = np.sqrt(np.abs(np.diag(to_original @ covariance @ to_original.T)))
    undetermined[0] |= (undetermined & (centers != 0)).any()
    return [
        Term(name, float(value), None if vague else float(error))
        for name, value, error, vague in zip(names, values, errors, undetermined, strict=True)
    ]


def _logit(rate: float) -> float:
    return float(np.log(rate / (1 - rate)))
