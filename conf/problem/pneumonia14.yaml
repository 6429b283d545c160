# A simulated cohort of 2,532 pneumonia patients, with 14 sickness indicators.
name: pneumonia14
payoff: {true_positive: 35.0, false_negative: -140.0, false_positive: -70.0, true_negative: 9.0} # Dollars for each kind of call. It has true_positive, false_negative, false_positive, true_negative.
exclude: [] # Columns that are not candidates.
require: [] # Variables that every subset must hold.
max_cost: null # The most that a subset may cost for each case.
max_variables: null # The most variables that a subset may hold.
capacity: null # The largest share of cases that can be called positive.
compare: null # Lists of variables to compare the answer with, such as `{clinic:[age,sex]}`.
cutoff: null # The break-even threshold of the `payoff`; that, unless another pays clearly more (`cautious`, the robust model's default); the best on the `modeling` rows (the plain model's) or on the `validation` rows (optimistic); or a fixed probability.
model: plain # `robust` shrinks, tames skewed numbers and bends. `plain` is the maximum likelihood of Fouskakis and Draper.
stages: 1 # Collect in at most so many stages, going on only with cases in doubt.
prevalence: null # The population's rate, for a case-control table.
outer_folds: null # Folds in which the search is repeated, to estimate the utility for new cases. 0 skips it. By default 5 for a single search of your own table and with `time` or `compare`, and otherwise 0.
