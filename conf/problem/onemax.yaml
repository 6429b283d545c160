# Count the ones.
name: onemax
