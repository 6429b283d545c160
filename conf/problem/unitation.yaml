# Any function of the number of ones.
name: unitation
line: false # Search the points 1 to n of a line, not bit strings.
values: f1 # The value at 0, 1, 2... ones, or one of the paper's f1, f2, f3 and f3_repaired.
