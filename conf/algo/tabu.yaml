# Tabu search: always move to the best neighbor, but do not undo a recent move unless that beats the best.
name: tabu
neighborhood: null # By default what suits the problem. Choose it as neighborhood=NAME.
heuristic_start: false # Start from the problem's quick guess, if it has one.
tabu_rule: null # `dynamic` by default, unless the problem advises another. Choose it as tabu_rule=NAME.
candidates: null # `all` by default. Choose it as candidates=NAME.
preliminary: null # Moves in the preliminary search; by default 2 spans.
intensification: null # Moves without a new best that end intensification; by default 1 span.
restarts: 5 # The most times that a new best restarts intensification.
diversification: null # Moves in diversification; by default 1 span: p moves, or 200p cheap ones.
repetitions: null # Stop after so many; by default at the budget's end.
