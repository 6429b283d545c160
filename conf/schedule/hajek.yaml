# T = d / log(t + 1) at level t. The printed d / log t divides by zero at the first level.
name: hajek
