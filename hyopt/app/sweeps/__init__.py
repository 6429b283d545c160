"""Planning, launching and continuing many runs."""
