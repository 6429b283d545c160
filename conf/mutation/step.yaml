# Add a normal step to a gene, on a log-uniform scale, so that both coarse and fine ones occur.
name: step
rate: null # The chance for each gene; by default 1/p.
finest: 0.001 # The smallest scale, as a share of the gene's range.
