# The neighborhood is cut into parts, and each move looks at the next part.
name: decomposition
