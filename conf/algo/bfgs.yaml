# A quasi-Newton method for smooth functions, with gradients by finite differences and steps kept in bounds.
name: bfgs
restart: random # At a local optimum, go on from a random solution, or stop.
batch: 4 # The lengths of a step that are tried at once.
