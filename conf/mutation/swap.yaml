# Exchange a one and a zero, which the paper calls inversion. A constant string stays as it is.
name: swap
rate: 0.5 # The chance for each child.
