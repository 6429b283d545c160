# Write a simulated table and its costs file.
name: example
