# One method, then a single-solution method from the best that it found.
name: relay
first: null # By default `sa` with a heuristic start and a warmth of 0.6.
second: null # `ils` if the problem offers a local improvement, or else `ls`.
handover: 0.9 # The first method's share of the budget.
