# Follow each of the best few moves for some further moves, and go on from the best end.
name: fan
width: 3 # The alternative first moves.
depth: 10 # The moves in each trajectory.
