# Score all neighbors, and move to one in proportion to its chance of acceptance. T = 0 stays greedy.
name: rejection_free
