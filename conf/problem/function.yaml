# Your own objective, as `module:name` or `file.py:name`.
name: function
objective: '???' # The function, as `module:name` or `file.py:name`.
space: bits # The kind of space.
n: null # The length of a solution, unless the bounds are lists.
low: null # The lower bounds of integers or reals.
high: null # The upper bounds, which are included.
sense: maximize # Which way is better.
noisy: false # Whether it is `f(x, rng)`.
batch: false # Whether it takes a matrix of solutions.
feasible: null # A rule `feasible(x)`, named like the objective.
repair: null # A rule `repair(x)`, named like the objective.
