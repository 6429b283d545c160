# Annealing chains that all restart from the best one's state at the end of each epoch.
name: chains
