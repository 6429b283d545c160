"""Standard benchmark problems, with move deltas, and their file formats."""
