# A small, a medium and a large list in turn.
name: ranges
factors: [0.5, 1, 2] # The sizes, as multiples of √p.
period: 50 # The moves for which a size is kept.
