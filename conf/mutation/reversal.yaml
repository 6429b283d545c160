# Reverse a run of genes.
name: reversal
