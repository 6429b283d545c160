# Fit a Gaussian process to all that was scored, and go where it expects the most improvement.
name: bayes
batch: 4 # The proposals that are scored together.
