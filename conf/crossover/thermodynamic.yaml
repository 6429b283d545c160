# Switch parent at each gene with probability exp(−θ/T), as T cools geometrically over the run.
name: thermodynamic
start: 1.5 # T/θ at the start.
end: 0.2 # T/θ at the end.
