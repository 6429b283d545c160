"""Searching for an objective that is evaluated outside Python: ask for points, and tell their values."""
