# Independent searches from different starts, of which the best wins.
name: independent
member: null # `tabu` by default.
workers: 4 # The copies, which share the run's threads.
epochs: 20 # The parts of the run, between which workers meet.
