# Shuffle a run of genes.
name: scramble
