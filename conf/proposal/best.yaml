# The best of all neighbors, which makes local search a best-improvement search.
name: best
