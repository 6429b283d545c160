# Exchange the tails after a random cut.
name: one_point
