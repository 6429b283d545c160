# Differential evolution that adapts its own rates: step towards a good member and along a difference of two.
name: de
