# β depends on the current solution: on its number of ones, or on its place along a line.
name: by_state
