# β = a (t + b) at level t.
name: beta_linear
levels: 100 # M, the number of temperatures.
a: null # By default what makes the first T the calibrated one.
b: 15 # The head start.
