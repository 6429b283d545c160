# Quadratic assignment, from a QAPLIB file, or with 30 items and random symmetric matrices.
name: qap
file: null # The instance; it may be compressed with gzip.
n: null # The size of a generated instance.
instance: 1 # Which of a file's instances, or of the generated ones, from 1.
