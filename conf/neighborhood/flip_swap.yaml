# Flips and two-bit swaps. Cyclic proposals make all flips, then all swaps; random ones half of each.
name: flip_swap
