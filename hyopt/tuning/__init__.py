"""Tuning the settings and operators of a method over instances."""
