# Your own objective, as `module:name` or `file.py:name`.
name: function
objective: '???' # The function, as `module:name` or `file.py:name`.
space: bits # The kind of space.
parameters: null # Named parameters in place of `space`, each as `{real: [0.001, 1], log: true}`, `{integer: [1, 10]}` or `{choice: [a, b]}`. The function then gets a dict.
n: null # The length of a solution, unless the bounds are lists.
k: null # The items of a subset, or the labels of categories.
low: null # The lower bounds of integers or reals.
high: null # The upper bounds, which are included.
sense: maximize # Which way is better.
noisy: false # Whether it is `f(x, rng)`.
batch: false # Whether it takes a matrix of solutions.
feasible: null # A rule `feasible(x)`, named like the objective.
repair: null # A rule `repair(x)`, named like the objective.
constraints: null # A function of numbers that must be at most 0, named likewise.
on_error: raise # Whether an exception ends the run.
timeout: null # Seconds after which a call counts as failed.
