# Processor time of all the run's threads, without loading and compilation.
name: cpu
limit: 2.0 # Seconds.
target: null # Stop on reaching this value.
