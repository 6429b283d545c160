# Local search: climb until no neighbor is strictly better, then start again.
name: ls
neighborhood: null # By default what suits the problem. Choose it as neighborhood=NAME.
heuristic_start: false # Start from the problem's quick guess, if it has one.
proposal: null # `cyclic` is first improvement, the default; `best` is best. Choose it as proposal=NAME.
restart: perturb # Go on from the best optimum after some random moves, from a random solution, or stop.
kicks: 8 # The most random moves in a perturbation.
share: 1 # The share of the neighborhood that must fail to end a climb.
ties: false # Also move to neighbors of equal value.
