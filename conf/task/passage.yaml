# Compute exactly what a neighborhood size or a temperature costs.
name: passage
neighborhood: null # The neighborhood size. By default the best, or 1 with a given beta.
beta: null # Time just this inverse temperature, or this list of one for each state.
start: 0 # The number of ones, or the line's point from 0.
