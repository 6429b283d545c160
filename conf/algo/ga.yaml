# A genetic algorithm: select parents, cross and mutate them, and let the children compete for places.
name: ga
