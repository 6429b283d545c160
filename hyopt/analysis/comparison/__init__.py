"""Statistics for the runs of a sweep. They take a frame with a row for each run."""
