# Each level is longer than the one before by the same amount.
name: arithmetic
