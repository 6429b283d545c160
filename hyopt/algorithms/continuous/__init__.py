"""Methods that use the geometry of numbers: slopes, lines, normal distributions and fitted models."""
