# The best of a small random sample of neighbors.
name: best_of
size: 4 # The random neighbors that are scored together.
