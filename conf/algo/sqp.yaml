# Sequential quadratic programming, for smooth functions under smooth graded constraints.
name: sqp
restart: random # At a local optimum, go on from a random solution, or stop.
