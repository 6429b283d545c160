"""Collecting in stages: which variables go in each, and when a case is settled."""
