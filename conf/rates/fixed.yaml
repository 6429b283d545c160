# The same rates throughout.
name: fixed
crossover: 0.9 # The chance that a pair is crossed.
