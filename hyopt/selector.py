"""Cost-aware variable selection as a scikit-learn transformer."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags, Tags, check_random_state, column_or_1d
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from hyopt.analysis.rule import Rule
from hyopt.api import solve
from hyopt.core.arrays import Array, Flags
from hyopt.core.errors import InputError
from hyopt.problems.selection.cells import tidy
from hyopt.problems.selection.payoff import Payoff
from hyopt.problems.selection.problem import VariableSelection
from hyopt.problems.selection.table import Table, code_table

_OUTCOME, _CLUSTER = "(y)", "(groups)"


class CostAwareSelector(SelectorMixin, BaseEstimator):
    """Keep the columns that pay for their collection in a logistic regression of a binary target.

    Parameters
    ----------
    costs
        A mapping from column (a name, or a position in an array) to cost, one cost for each column, or a
        DataFrame laid out like a costs file. Columns without a cost are dropped. By default all are free.
    payoff
        A `hyopt.Payoff` or a mapping of its cells. Without costs it may be left out: each error then loses 1.
    positive
        The class to predict. By default yes, true, or the larger of two numbers.
    categorical, exclude, require, max_cost, max_variables, cutoff, prevalence
        As for `hyopt.VariableSelection`.
    algo, evaluations, seconds, threads, outer_folds
        As for `hyopt.solve`.
    random_state
        The seed of the search.

    Attributes
    ----------
    support_
        Which columns are kept.
    result_
        The `hyopt.Result` of the search.
    rule_
        The `hyopt.Rule` that was fitted to the kept columns, with its cutoff.
    """

    def __init__(
        self,
        costs: Any = None,
        payoff: Payoff | Mapping[str, float] | None = None,
        *,
        positive: Any = None,
        categorical: Any = None,
        exclude: Any = None,
        require: Any = None,
        max_cost: float | None = None,
        max_variables: int | None = None,
        cutoff: Any = "modeling",
        prevalence: float | None = None,
        algo: Any = "auto",
        evaluations: int | None = None,
        seconds: float | None = None,
        threads: int | None = None,
        outer_folds: int = 0,
        random_state: Any = 0,
    ) -> None:
        self.costs = costs
        self.payoff = payoff
        self.positive = positive
        self.categorical = categorical
        self.exclude = exclude
        self.require = require
        self.max_cost = max_cost
        self.max_variables = max_variables
        self.cutoff = cutoff
        self.prevalence = prevalence
        self.algo = algo
        self.evaluations = evaluations
        self.seconds = seconds
        self.threads = threads
        self.outer_folds = outer_folds
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Search for the best columns. Rows with equal `groups` stay together in every split."""
        if self.payoff is None and self.costs is not None:
            raise InputError("Costs need a payoff in the same money. Give payoff=hyopt.Payoff(...).")
        named = isinstance(X, pd.DataFrame)
        X, y = validate_data(
            self, X, y, skip_check_array=named, ensure_all_finite="allow-nan", ensure_min_samples=2
        )
        frame = pd.DataFrame(X, copy=False)
        problem = VariableSelection(
            self._table(frame, column_or_1d(y), groups, named),
            payoff=Payoff(false_negative=-1, false_positive=-1) if self.payoff is None else self.payoff,
            require=self.require,
            max_cost=self.max_cost,
            max_variables=self.max_variables,
            cutoff=self.cutoff,
            prevalence=self.prevalence,
        )
        seed = self.random_state
        self.result_ = solve(
            problem,
            self.algo,
            evaluations=self.evaluations,
            seconds=self.seconds,
            threads=self.threads,
            outer_folds=self.outer_folds,
            seed=seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31),
        )
        self.rule_ = Rule.fit(problem, self.result_.solution)
        self.support_ = np.array([tidy(name) in self.rule_.names for name in frame.columns])
        return self

    def _table(self, frame: pd.DataFrame, y: Array, groups: ArrayLike | None, named: bool) -> Table:
        check_consistent_length(frame, y, groups)
        costs, positive = self.costs, self.positive
        if costs is None and not named:  # A bare matrix is all features, with no identifier to stop.
            costs = np.zeros(frame.shape[1])
        if isinstance(costs, list | tuple | np.ndarray):
            if len(costs) != frame.shape[1]:
                raise InputError(f"There are {len(costs)} costs for {frame.shape[1]} columns.")
            costs = dict(zip(frame.columns, costs, strict=True))
        if positive is None and (numbers := pd.Series(y).infer_objects()).dtype.kind in "iuf":
            positive = numbers.max()
        cluster = {} if groups is None else {_CLUSTER: np.asarray(groups)}
        return code_table(
            frame.assign(**{_OUTCOME: y}, **cluster),
            _OUTCOME,
            costs,
            positive=positive,
            exclude=self.exclude,
            categorical=self.categorical,
            cluster=_CLUSTER if cluster else None,
            min_class_rows=3,  # scikit-learn expects an estimator to fit ten rows.
        )

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
