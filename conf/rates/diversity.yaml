# Mutation in inverse proportion to diversity: the spread of the members beside that of random ones.
name: diversity
crossover: 0.9 # The chance that a pair is crossed.
most: 5 # The largest factor on the mutation's rate.
