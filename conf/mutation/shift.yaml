# Move one gene some places to the left or right.
name: shift
rate: 0.5 # The chance for each child.
