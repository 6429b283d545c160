"""The race, for noisy functions of bits."""
