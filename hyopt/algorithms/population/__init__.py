"""Methods that evolve a population."""
