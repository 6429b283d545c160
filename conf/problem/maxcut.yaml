# Max-Cut, from a Gset file, or on a random graph of 800 nodes with five edges for each.
name: maxcut
file: null # The instance; it may be compressed with gzip.
n: null # The size of a generated instance.
instance: 1 # Which of a file's instances, or of the generated ones, from 1.
