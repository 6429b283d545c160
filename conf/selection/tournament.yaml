# Shuffle the members, and take the best of each block; shuffle again until there are enough.
name: tournament
size: 2 # C, the members in a block. 1 pairs members at random.
