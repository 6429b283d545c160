# Flip each bit with a small probability.
name: flip
rate: null # The chance for each gene; by default 1/p.
