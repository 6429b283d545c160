# Accept a loss with probability 1 − loss / T. The printed formula can be negative; this stops at 0.
name: linear
