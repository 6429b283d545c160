# Rank the settings of the latest sweep, or of the one that `sweep=` names.
name: compare
metric: null # What to rank by. By default recovery on a noisy problem, and otherwise the best value.
part: null # Which problem and budget, if the sweep has several.
