# Only write the run's folder.
name: none
