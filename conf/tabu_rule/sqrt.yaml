# A list of √p moves, rounded.
name: sqrt
factor: 1 # A multiple of √p to use instead.
