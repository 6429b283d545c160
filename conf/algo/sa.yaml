# Simulated annealing: accept worse neighbors less and less often. The best solution seen is returned.
name: sa
