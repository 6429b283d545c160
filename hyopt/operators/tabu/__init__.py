"""Which moves are tabu, and which are looked at."""
