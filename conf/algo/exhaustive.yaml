# Score every feasible solution. With noise, all get the same replicates, whatever the seed.
name: exhaustive
