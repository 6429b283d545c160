# The moves that the problem suggests: for a tour, 2-opt and Or-opt moves that join nearby cities.
name: near
