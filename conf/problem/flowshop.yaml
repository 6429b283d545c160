# The permutation flow shop, from one of Taillard's files, or with 50 jobs of random times.
name: flowshop
