# Draw in proportion to rank, from 1 for the worst. Ties share their ranks.
name: rank
