# A size between 0.9p and 1.1p, redrawn every 2.2p moves. It is meant for swaps: on bits, most flips are tabu.
name: taillard
