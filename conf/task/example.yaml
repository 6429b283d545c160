# Write the simulated cohort pneumonia14 as patients.csv and costs.csv.
name: example
folder: . # Where to write them.
