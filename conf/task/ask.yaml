# Read the values that are filled in a CSV file, and add the points to try next. Repeat it for each round.
name: ask
file: '???' # The CSV file. The search is kept beside it, with .npz added to its name.
parameters: '???' # As `problem.parameters` of `problem=function`.
sense: maximize # Which way is better.
evaluations: 100 # The most points in all. The method is chosen to suit it.
count: 8 # Points are added until so many wait for a value.
