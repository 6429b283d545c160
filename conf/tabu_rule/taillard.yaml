# A size between 0.9p and 1.1p, redrawn every 2.2p moves. It is meant for swaps: on bits, most flips are tabu.
name: taillard
low: 0.9 # The lower bound, in `unit`s.
high: 1.1 # The upper bound, in `unit`s.
unit: length # √p, p, or single moves.
order: random # Draw each size, or go up through them.
