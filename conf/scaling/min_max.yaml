# From 0 for the worst member to 1 for the best.
name: min_max
