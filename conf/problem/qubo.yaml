# Maximise x'Qx, from an OR-Library file, or for a random Q of 250 rows. Entries off the diagonal count twice.
name: qubo
