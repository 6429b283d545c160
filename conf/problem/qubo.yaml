# Maximise x'Qx, from an OR-Library file, or for a random Q of 250 rows. Entries off the diagonal count twice.
name: qubo
file: null # The instance; it may be compressed with gzip.
n: null # The size of a generated instance.
instance: 1 # Which of a file's instances, or of the generated ones, from 1.
