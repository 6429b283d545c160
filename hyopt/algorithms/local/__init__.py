"""Methods that move a single solution."""
