# T = d / log(t + 1) at level t. The printed d / log t divides by zero at the first level.
name: hajek
levels: 100 # M, the number of temperatures.
depth: null # d; by default what makes the first T the calibrated one.
