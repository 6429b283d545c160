# A genetic algorithm in which each child is improved by a short tabu search.
name: gts
