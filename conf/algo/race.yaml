# Scout many subsets cheaply, and spend replicates only where the top k is still in doubt.
name: race
proxy: true # Scout with the problem's noise-free proxy, if it has one.
