"""One run: its loop, clock, signals and checkpoints, and the finalists that it reports."""
