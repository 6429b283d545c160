# Accept a loss with probability exp(−loss / T).
name: metropolis
