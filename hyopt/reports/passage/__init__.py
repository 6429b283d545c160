"""How first-passage times are shown."""
