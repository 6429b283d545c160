# The best of a small random sample of neighbors.
name: best_of
