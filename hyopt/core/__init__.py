"""Spaces, protocols, the registry, the evaluator and the run loop."""
