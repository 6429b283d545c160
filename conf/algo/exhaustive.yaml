# Score every feasible solution. With noise, all get the same replicates, whatever the seed.
name: exhaustive
replicates: 500 # For each solution of a noisy problem.
hours: 12 # The longest that it may take, as projected from its first seconds.
