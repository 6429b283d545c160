# Shuffle a run of genes.
name: scramble
rate: 0.5 # The chance for each child.
