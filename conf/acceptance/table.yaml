# The Metropolis probability, with loss / T rounded up to a multiple of `width`, and 0 past the table.
name: table
width: 0.25 # The spacing of the table's values of loss / T.
entries: 32 # The length of the table.
