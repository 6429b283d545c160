# One temperature throughout; by default midway between the calibrated ones. 0 is greedy.
name: constant
