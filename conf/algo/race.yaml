# For noisy subsets: scout many cheaply, and spend replicates only where the top k is in doubt.
name: race
