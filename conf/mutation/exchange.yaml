# Exchange two items.
name: exchange
rate: 0.5 # The chance for each child.
