# The shortest round trip, from a TSPLIB file (asymmetric too), or through 200 random cities.
name: tsp
