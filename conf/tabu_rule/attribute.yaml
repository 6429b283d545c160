# A dynamic size, which is larger for the more attractive moves: those that improved the value.
name: attribute
low: 0.9 # The lower bound, in `unit`s.
high: 1.1 # The upper bound, in `unit`s.
unit: sqrt # √p, p, or single moves.
order: random # Draw each size, or go up through them.
factor: 2 # How much longer an improving move stays tabu.
