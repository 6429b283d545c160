# Genetic local search: each child climbs to a local optimum. `algo.improver.share` makes that partial.
name: gls
