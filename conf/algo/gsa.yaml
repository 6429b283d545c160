# Genetic annealing: each child is annealed at a constant, moderate temperature, and its best state kept.
name: gsa
