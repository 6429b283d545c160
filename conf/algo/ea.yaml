# A (1+λ) EA with a mutation rate for each entry: the best child replaces its parent unless it is worse.
name: ea
children: 1 # λ, the children that are scored together.
focus: 0.5 # The share of them that revisit recent changes.
