# A random neighbor.
name: random
