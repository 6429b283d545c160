# Rank the settings of the latest sweep, or of the one that `sweep=` names.
name: compare
metric: null # What to rank by. By default the value found, or recovery on one noisy problem.
part: null # Only one instance or budget, if the sweep has several.
folder: null # Compare all runs under this folder instead.
gaps: [] # Targets for running times, such as 0.01 for within 1% of the best known value.
export: null # A new folder or .zip file for the runs in IOHanalyzer's format.
