# More crossover as fewer members get to breed. The paper gives no rule; here it is linear.
name: involvement
low: 0.5 # The chance of crossover when all members are parents.
high: 1 # The chance as the share of parents nears 0.
