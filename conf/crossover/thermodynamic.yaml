# Switch parent at each gene with probability exp(−θ/T), as T cools geometrically over the run.
name: thermodynamic
