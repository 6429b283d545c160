# Each level is longer than the one before by the same factor.
name: geometric
