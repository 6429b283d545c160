# More crossover as fewer members get to breed. The paper gives no rule; here it is linear.
name: involvement
