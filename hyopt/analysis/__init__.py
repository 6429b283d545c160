"""What can be computed from problems and results."""
