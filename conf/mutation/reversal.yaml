# Reverse a run of genes.
name: reversal
rate: 0.5 # The chance for each child.
