# Cut at distinct random points, and exchange every second piece.
name: k_point
