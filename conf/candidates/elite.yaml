# The best moves of earlier scans and a part of the rest, whose better moves displace the worst elite.
name: elite
size: 8 # The elite moves.
share: 0.1 # The share of the neighborhood that is scored besides.
refresh: 20 # The moves between two scans of the whole neighborhood.
