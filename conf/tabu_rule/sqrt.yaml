# A list of √p moves, rounded.
name: sqrt
