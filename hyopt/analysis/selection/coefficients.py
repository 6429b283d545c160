"""The coefficient table of a rule's last stage."""

from dataclasses import dataclass

import numpy as np

from hyopt.analysis.selection.rule import Rule
from hyopt.problems.selection.logistic.design_matrix import DIFFUSE, columns_of, to_original_units
from hyopt.problems.selection.problem import VariableSelection

_UNDETERMINED = DIFFUSE / 10
"""A standardised error beyond this means that the rows don't fix the coefficient."""


@dataclass(frozen=True)
class Term:
    """A coefficient in original units. It has no standard error under separation or collinearity."""

    name: str
    coefficient: float
    stderr: float | None
    is_straight: bool
    """Whether one unit more always multiplies the odds alike."""


def coefficient_table(problem: VariableSelection, rule: Rule) -> list[Term]:
    """The rule's coefficients, with errors that allow for the prior and are robust to any clusters or weights.

    The errors take the subset as given, so after a selection they are too small.
    """
    table, design, codings = (
        problem.table,
        problem.regressions.design,
        [item.coding for item in rule.variables],
    )
    names = ["intercept", *(term for coding in codings for term in coding.terms)]
    straight = [
        False,
        *(role == "dummy" or not coding.is_curved for coding in codings for role in coding.roles),
    ]
    values = np.array([rule.intercept, *(value for item in rule.variables for value in item.coefficients)])
    columns = columns_of(design, table.subset(rule.names))
    signed, to_original = (
        design.columns[columns, : design.row_count].astype(float),
        to_original_units(design, columns),
    )

    standardised = np.linalg.solve(to_original, values)
    if problem.prevalence:  # The likelihood is that of the rows as they were sampled.
        standardised[0] += design.base_logit - np.log(problem.prevalence / (1 - problem.prevalence))
    with np.errstate(over="ignore"):  # By hand, since importing statsmodels would add a second to every run.
        errors = 1 / (1 + np.exp(-standardised @ signed))
    order = problem.regressions.row_order
    slopes = signed * errors * table.copies[order]
    covariance = np.linalg.inv(np.diag(design.precision[columns]) + slopes * (1 - errors) @ signed.T)
    undetermined = ~(np.diag(covariance) < _UNDETERMINED**2)
    if table.clusters is not None or table.weights is not None:
        units = order if table.clusters is None else table.clusters[order]
        scores = np.array([np.bincount(units, row) for row in slopes])
        count = scores.shape[1]
        covariance = covariance @ scores @ scores.T @ covariance * count / (count - 1)

    stderrs = np.sqrt(np.abs(np.diag(to_original @ covariance @ to_original.T)))
    undetermined[0] |= (undetermined & (design.center[columns] != 0)).any()
    return [
        Term(name, float(value), None if vague else float(stderr), is_straight)
        for name, value, stderr, vague, is_straight in zip(
            names, values, stderrs, undetermined, straight, strict=True
        )
    ]
