# Shuffle the members, and take the best of each block; shuffle again until there are enough.
name: tournament
