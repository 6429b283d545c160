# Each pair is either crossed or mutated, with a chance that may drift over the run.
name: operator_fitness
start: 0.75 # The chance of crossover at the start.
end: null # The chance at the end, if it drifts.
