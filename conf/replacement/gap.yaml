# A share of the members, drawn at random, makes way for children.
name: gap
