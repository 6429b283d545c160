"""Readers of the standard instance files. Each returns plain arrays, with indices from 0."""
