# Iterated local search: kick the solution, improve it in the problem's own way, and keep or undo the result.
name: ils
neighborhood: null # By default what suits the problem. Choose it as neighborhood=NAME.
heuristic_start: false # Start from the problem's quick guess, if it has one.
accepted: 0.2 # The share of worse results that is kept, at first.
patience: null # Start afresh after so many kicks for each entry without a new best; by default never.
