# One method, then a single-solution method from the best that it found.
name: relay
first: null # By default `sa` with a heuristic start and a warmth of 0.6.
second: null # `ls` by default.
handover: 0.9 # The first method's share of the budget.
