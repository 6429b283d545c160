# Exchange two items, or two unequal bits.
name: swap
