# Each pair is either crossed or mutated, with a chance that may drift over the run.
name: operator_fitness
