# A list of fixed size.
name: constant
tenure: 7 # The size of the list.
