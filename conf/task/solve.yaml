# Run an algorithm on a problem.
name: solve
