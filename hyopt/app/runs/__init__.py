"""Carrying out one setting."""
