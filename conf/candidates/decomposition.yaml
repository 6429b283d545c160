# The neighborhood is cut into parts, and each move looks at the next part.
name: decomposition
share: 0.25 # The size of a part, as a share of the neighborhood.
