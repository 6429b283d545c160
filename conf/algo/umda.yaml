# The univariate marginal distribution algorithm: draw each bit at its frequency among the better members.
name: umda
