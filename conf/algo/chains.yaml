# Annealing chains that all restart from the best one's state at the end of each epoch.
name: chains
member: null # `sa` by default.
workers: 4 # The copies, which share the run's threads.
epochs: 100 # The parts of the run, between which chains meet.
