# Another neighborhood, whose longest moves are dropped as the temperature falls or the run goes on.
name: shrinking
base: null # The neighborhood at the start; `hamming` on bits, or else the usual one.
