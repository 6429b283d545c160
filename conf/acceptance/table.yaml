# The Metropolis probability, with loss / T rounded up to a multiple of `width`, and 0 past the table.
name: table
