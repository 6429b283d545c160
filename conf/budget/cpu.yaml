# Processor time of all the run's threads, without loading and compilation.
name: cpu
