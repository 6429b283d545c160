# Cut at distinct random points, and exchange every second piece.
name: k_point
points: 3 # The cuts; fewer if the string is too short.
