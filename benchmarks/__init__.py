"""Measurements against peers. Each topic is a module with a `measure()` that returns tables."""
