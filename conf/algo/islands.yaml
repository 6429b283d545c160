# Populations that evolve apart, and exchange members at the end of each epoch.
name: islands
member: null # `ga` by default.
workers: 4 # The copies, which share the run's threads.
epochs: 20 # The parts of the run, between which workers meet.
migration: best # The best members of all go to every island, or random ones go to the next.
migrants: 1 # The members that each island takes in place of its worst.
