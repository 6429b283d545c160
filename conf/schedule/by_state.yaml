# β depends on the current solution: on its number of ones, or on its place along a line.
name: by_state
levels: 100 # M, the number of temperatures.
betas: '???' # β for each sum of the entries, from the lowest; inf is greedy.
