# Count the ones.
name: onemax
line: false # Search the points 1 to n of a line, not bit strings.
n: 64 # The bits, or the points of the line.
