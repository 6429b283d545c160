# Exchange two items or labels, or a one and a zero.
name: swap
