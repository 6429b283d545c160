# The permutation flow shop, from a file of Taillard's or the OR-Library, or with 50 jobs of random times.
name: flowshop
file: null # The instance; it may be compressed with gzip.
n: null # The size of a generated instance.
instance: 1 # Which of a file's instances, or of the generated ones, from 1.
machines: 10 # The machines of a generated instance.
