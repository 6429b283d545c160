"""Which moves there are, and which to try next."""
