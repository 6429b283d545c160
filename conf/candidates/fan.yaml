# Follow each of the best few moves for some further moves, and go on from the best end.
name: fan
