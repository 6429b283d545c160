# Mutation in inverse proportion to diversity: the spread of the members beside that of random ones.
name: diversity
