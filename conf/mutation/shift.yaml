# Move one gene some places to the left or right.
name: shift
