"""Carrying out one setting, and its run's folder."""
