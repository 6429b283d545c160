# Screen many subsets cheaply, and spend replicates only where the top k is still in doubt.
name: race
proxy: true # Screen with the problem's noise-free proxy, if it has one.
