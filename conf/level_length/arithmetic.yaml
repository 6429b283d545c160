# Each level is longer than the one before by the same amount.
name: arithmetic
growth: 5 # The last level's length over the first's.
