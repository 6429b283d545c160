# A list whose older half has a gap of free moves, which moves on every `period` moves.
name: moving_gap
factor: 2 # The size of the list, as a multiple of √p.
period: 10 # The moves for which the gap stays in place.
