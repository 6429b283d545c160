# Give a gene any other label, with a small probability.
name: relabel
rate: null # The chance for each gene; by default 1/p.
