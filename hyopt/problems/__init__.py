"""Things to optimise."""
