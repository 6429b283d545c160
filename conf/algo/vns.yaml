# Variable neighborhood search: allow longer moves after too many failures, and the shortest after a success.
name: vns
neighborhood: null # By default what suits the problem. Choose it as neighborhood=NAME.
heuristic_start: false # Start from the problem's quick guess, if it has one.
proposal: null # `random` by default. Choose it as proposal=NAME.
restart: perturb # Go on from the best optimum after some random moves, from a random solution, or stop.
kicks: 8 # The most random moves in a perturbation.
share: 1 # The share of the neighborhood that must fail to end a climb.
ties: true # Also move to neighbors of equal value.
failures: 3 # The failures that widen the neighborhood, as a multiple of its size at present.
sizes: 4 # The most sizes, from the shortest moves to all.
