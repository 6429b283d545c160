# The shortest round trip, from a TSPLIB file (asymmetric too), or through 200 random cities.
name: tsp
file: null # The instance; it may be compressed with gzip.
n: null # The size of a generated instance.
instance: 1 # Which of a file's instances, or of the generated ones, from 1.
