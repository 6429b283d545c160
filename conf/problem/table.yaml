# Which columns of your own table are worth collecting.
name: table
payoff: '???' # Money for each kind of call, or a column such as `-revenue`. The two errors are required. It has true_positive, false_negative, false_positive, true_negative.
exclude: [] # Columns that are not candidates.
require: [] # Variables that every subset must hold.
max_cost: null # The most that a subset may cost for each case.
max_variables: null # The most variables that a subset may hold.
capacity: null # The largest share of cases that can be called positive.
compare: null # Lists of variables to compare the answer with, such as `{clinic:[age,sex]}`.
cutoff: null # The break-even threshold of the `payoff`; that, unless another pays clearly more (`cautious`, the robust model's default); the best on the `modeling` rows (the plain model's) or on the `validation` rows (optimistic); or a fixed probability.
model: robust # `robust` shrinks, tames skewed numbers and bends. `plain` is the maximum likelihood of Fouskakis and Draper.
stages: 1 # Collect in at most so many stages, going on only with cases in doubt.
prevalence: null # The population's rate, for a case-control table.
outer_folds: null # Folds in which the search is repeated, to estimate the utility for new cases. 0 skips it. By default 5 for a single search of your own table and with `time` or `compare`, and otherwise 0.
data: '???' # A CSV, TSV, Excel or Parquet file with one row for each case.
outcome: '???' # The column to predict, which has two values.
costs: null # A file of `variable,cost` and optionally `group,group_cost`, which lists the candidates. Without it, every other column is a free candidate.
positive: null # The value to predict, unless it is 1, yes or true, or a list of such values.
categorical: [] # Columns whose numbers are codes.
cluster: null # A column whose equal rows stay together in every split.
weight: null # A column of case weights.
time: null # A column of dates or numbers, to estimate for new cases from earlier rows to later ones.
sheet: null # The worksheet of the data, where several could be it.
costs_sheet: null # The same for the costs.
min_level_rows: 5 # Levels with fewer rows are pooled and never named, lest a coefficient give away their outcomes.
percent: 0.01 # What the cell `1%` is read as: 0.01, as in Excel, or 1.
strict: true # Refuse what is probably a mistake: an identifier or a leak where there are no costs, a spreadsheet's errors, and rival worksheets.
