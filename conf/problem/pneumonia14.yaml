# A simulated cohort of 2,532 pneumonia patients, with 14 sickness indicators.
name: pneumonia14
payoff: {true_positive: 35.0, false_negative: -140.0, false_positive: -70.0, true_negative: 9.0} # Dollars for each kind of call.
exclude: [] # Columns that are not candidates.
require: [] # Variables that every subset must hold.
max_cost: null # The most that a subset may cost for each case.
max_variables: null # The most variables that a subset may hold.
cutoff: modeling # The best on the `modeling` rows, the best on the `validation` rows (optimistic), the break-even threshold of the `payoff`, or a fixed probability.
prevalence: null # The population's rate, for a case-control table.
outer_folds: null # Folds in which the search is repeated, to estimate the utility for new cases. 0 skips it. By default 5 for a single search of your own table, and otherwise 0.
