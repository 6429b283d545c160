"""Selection, variation and replacement in a population."""
