# A share of the members, drawn at random, makes way for children.
name: gap
share: 0.5 # R, the share that is replaced.
