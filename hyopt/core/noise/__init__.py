"""Noisy objectives: how many replicates to take, and where they are kept."""
