# β = a log(t + b) at level t.
name: beta_logarithmic
levels: 100 # M, the number of temperatures.
a: null # By default what makes the first T the calibrated one.
b: 1 # The head start.
