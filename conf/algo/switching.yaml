# Parallel chains while most proposals pass, then one chain with simultaneous proposals.
name: switching
member: null # `sa` by default.
workers: 4 # The copies, which share the run's threads.
epochs: 100 # The parts of the run, between which chains meet.
switch_at: 0.1 # The acceptance rate under which it switches.
