# Count the ones, with a valley just before the optimum.
name: jump
line: false # Search the points 1 to n of a line, not bit strings.
n: 64 # The bits, or the points of the line.
gap: 3 # The states in the valley.
