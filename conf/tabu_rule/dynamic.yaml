# A size that varies between two bounds. The lower is rounded down and the upper up, so some size fits.
name: dynamic
low: 0.9 # The lower bound, in `unit`s.
high: 1.1 # The upper bound, in `unit`s.
unit: sqrt # √p, p, or single moves.
order: random # Draw each size, or go up through them.
