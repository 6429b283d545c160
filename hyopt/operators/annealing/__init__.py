"""Temperatures, and whether to accept a move at one."""
