# A list of fixed size.
name: constant
