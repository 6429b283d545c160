# The evolution strategy that adapts a covariance matrix, restarted with ever larger populations.
name: cmaes
population: null # At first; by default 4 + 3 ln n.
growth: 1.5 # The factor by which a restart enlarges the population.
sigma: 0.2 # The first standard deviation, as a share of each range.
model: true # Use the quadratic model, which saves evaluations and costs time.
