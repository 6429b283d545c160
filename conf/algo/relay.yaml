# One method, then a single-solution method from the best that it found.
name: relay
