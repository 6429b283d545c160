# A list whose older half has a gap of free moves, which moves on every `period` moves.
name: moving_gap
