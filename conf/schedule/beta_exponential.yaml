# β = a exp(bt) at level t.
name: beta_exponential
levels: 100 # M, the number of temperatures.
a: null # By default what makes the first T the calibrated one.
b: 0.02 # The rate of growth.
