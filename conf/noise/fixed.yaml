# The same number for every solution.
name: fixed
shared: true # Give all solutions the same random numbers (the same splits).
replicates: 16 # Replicates of each solution.
